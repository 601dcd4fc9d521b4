"""Debian's GCC and binutils for the ESP8266, pointed at the ESP32's LX6 by a plugin, under Espressif's names."""

import subprocess
from pathlib import Path

from edgesmith.targets.emulator.toolchain import Toolchain
from tools.toolchain.debian import Suite, extract

_BINUTILS = ("ar", "as", "ld", "nm", "objdump", "size")
# GCC takes a plugin for its configuration from version 13, so it comes from trixie, with the libraries that it runs on.
_GCC = ("gcc-xtensa-lx106", "libc6", "libstdc++6", "libgcc-s1", "libgmp10", "libisl23", "libmpc3", "libmpfr6", "zlib1g")

# The kit can be moved: each script finds it from its own path.
_HEAD = """#!/bin/sh
kit=${0%/*}/..
export XTENSA_GNU_CONFIG="$kit/lx6.so"
"""
_BINUTIL = 'exec "$kit/debian/usr/bin/xtensa-lx106-elf-{name}" "$@"\n'
_COMPILER = """libraries=$kit/debian/usr/lib/x86_64-linux-gnu
loader=$libraries/ld-linux-x86-64.so.2
exec "$loader" --library-path "$libraries" "$kit/debian/usr/bin/xtensa-lx106-elf-{name}" \\
  -wrapper "$loader,--library-path,$libraries" -B"$kit/{gcc}/" -B"$kit/debian/usr/lib/xtensa-lx106-elf/bin/" \\
  -L"$kit/lib" -mlongcalls -D__IEEE_LITTLE_ENDIAN -D__OBSOLETE_MATH=1 {cxx}-idirafter "$kit/{libc}" "$@"
"""
# These headers are GCC 12's, and one of their names has become a keyword.
_CXX = '-D__remove_cv=__remove_cv_12 -isystem "$kit/{headers}" -isystem "$kit/{headers}/arm-none-eabi" '
_LIBC_HEADERS = "debian/usr/include/newlib"


def install_compiler(kit: Path, work: Path, bookworm: Suite, trixie: Suite) -> None:
    root = kit / "debian"
    trixie.unpack(root, *_GCC)
    bookworm.unpack(root, "binutils-xtensa-lx106", "libnewlib-dev", "libstdc++-arm-none-eabi-dev")
    gcc = next(root.glob("usr/lib/gcc/xtensa-lx106-elf/*.*"))
    for unused in ("d21", "lto1", "libgcc.a"):  # Two large compilers, and a library for another calling convention.
        (gcc / unused).unlink(missing_ok=True)

    qemu = work / "qemu"
    extract(bookworm.upstream_source("qemu"), qemu, "target/xtensa", "include/hw/xtensa")
    includes = [f"-I{qemu / 'target/xtensa'}", f"-I{qemu / 'include'}", "-idirafter", str(gcc / "plugin/include")]
    plugin = Path(__file__).with_name("lx6_config.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-w", *includes, plugin, "-o", kit / "lx6.so"], check=True)

    cxx = _CXX.format(headers=next((kit / _LIBC_HEADERS).glob("c++/*.*")).relative_to(kit))
    for name in _BINUTILS:
        _write_script(kit, name, _BINUTIL)
    _write_script(kit, "gcc", _COMPILER, gcc=gcc.relative_to(kit), libc=_LIBC_HEADERS, cxx="")
    _write_script(kit, "g++", _COMPILER, gcc=gcc.relative_to(kit), libc=_LIBC_HEADERS, cxx=cxx)


def _write_script(kit: Path, name: str, template: str, **values: object) -> None:
    path = Toolchain(kit).tool(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(_HEAD + template.format(name=name, **values))
    path.chmod(0o755)
