"""libgcc, and the parts of newlib's libc and libm that need no operating system, compiled for the LX6."""

import itertools
import os
import re
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from edgesmith.targets.emulator.toolchain import Toolchain
from tools.toolchain.debian import Suite, extract

_FEATURES = (
    "ABS ADDX DENSITY DIV32 FP FP_DIV FP_RECIP FP_RSQRT FP_SQRT L32R LOOPS MAC16 MINMAX MUL16 MUL32 MUL32_HIGH NSA "
    "SEXT WINDOWED"
)
# Names are globs, without ".c". The FPU's square root is in libgcc.
_LIBM = {
    "math": "ef_[!s]* ef_sinh kf_* sf_* wf_* [ew]_exp [ew]_log [ew]_log10 [ew]_pow [ew]_sqrt k_sin k_cos [ek]_rem_pio2 "
    "s_sin s_cos s_floor s_ceil s_fabs s_frexp s_ldexp s_tanh",
    "common": "sf_* s_round s_lround s_scalbn s_copysign s_finite s_rint s_nan s_lib_ver s_fpclassify s_expm1",
}
_LIBC = {
    "string": "memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strlen strncmp strncpy strnlen strstr",
    "stdlib": "abs labs atoi atol atof strtol strtoul strtod dtoa mprec gdtoa-gethex gdtoa-hexnan mbtowc_r wctomb_r",
    "stdio": "snprintf sprintf vsnprintf",
    "ctype": "ctype_ isalnum isalpha isdigit isprint isspace tolower toupper",
    "locale": "locale localeconv lnumeric",
    "reent": "impure",
}

_Job = tuple[Path, list[str]]  # A source file and its own flags.


def install_libraries(kit: Path, work: Path, bookworm: Suite) -> None:
    sources = work / "sources"
    bookworm.unpack(sources, "gcc-12-source", "newlib-source")
    extract(next(sources.glob("usr/src/gcc-12/gcc-12*.tar.xz")), sources, "libgcc/config/xtensa")
    extract(next(sources.glob("usr/src/newlib/newlib-*.tar.xz")), sources, "newlib/libm", "newlib/libc")
    (sources / "xtensa-config.h").write_text("".join(f"#define XCHAL_HAVE_{name} 1\n" for name in _FEATURES.split()))

    xtensa, libm, libc = sources / "libgcc/config/xtensa", sources / "newlib/libm", sources / "newlib/libc"
    assembly = "".join((xtensa / name).read_text() for name in ("lib1funcs.S", "ieee754-sf.S", "ieee754-df.S"))
    routines = sorted(set(re.findall(r"ifdef (L_\w+)", assembly)))
    printf = libc / "stdio/vfprintf.c"  # Its two halves for strings: with floats, and the output routine without.
    libraries = {
        "gcc": [
            *((xtensa / "lib1funcs.S", [f"-I{sources}", f"-D{routine}"]) for routine in routines),
            (Path(__file__).with_name("divide64.c"), []),
        ],
        "m": _jobs(libm, _LIBM, ["-D_IEEE_LIBM", f"-I{libm / 'common'}"]),
        "c": [*_jobs(libc, _LIBC, []), (printf, ["-DSTRING_ONLY"]), (printf, ["-DSTRING_ONLY", "-DINTEGER_ONLY"])],
    }
    (kit / "lib").mkdir()
    for name, jobs in libraries.items():
        _archive(Toolchain(kit), jobs, work / f"lib{name}", kit / "lib" / f"lib{name}.a")


def _jobs(root: Path, names: dict[str, str], flags: list[str]) -> list[_Job]:
    globs = [f"{folder}/{name}.c" for folder, listed in names.items() for name in listed.split()]
    return [(source, flags) for glob in globs for source in sorted(root.glob(glob))]


def _archive(toolchain: Toolchain, jobs: Iterable[_Job], folder: Path, library: Path) -> None:
    def compile_one(number: int, job: _Job) -> Path:
        source, flags = job
        output = folder / f"{source.stem}-{number}.o"
        options = ["-O2", "-w", "-fno-builtin", "-ffunction-sections", "-fdata-sections", f"-I{source.parent}", *flags]
        subprocess.run([toolchain.tool("gcc"), *options, "-c", source, "-o", output], check=True)
        return output

    folder.mkdir()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, itertools.count(), jobs))
    subprocess.run([toolchain.tool("ar"), "rcs", library, *objects], check=True)
