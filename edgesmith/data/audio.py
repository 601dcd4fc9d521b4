"""Recordings in any format, as 16 kHz mono samples."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from edgesmith.base import progress
from edgesmith.base.errors import UserError
from edgesmith.base.limits import MAX_RECORDING_HOURS, SAMPLE_RATE
from edgesmith.base.numeric import Array

SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in (
        "3gp",
        "aac",
        "aif",
        "aifc",
        "aiff",
        "amr",
        "au",
        "caf",
        "flac",
        "m4a",
        "m4b",
        "mka",
        "mkv",
        "mov",
        "mp2",
        "mp3",
        "mp4",
        "oga",
        "ogg",
        "opus",
        "rf64",
        "w64",
        "wav",
        "wave",
        "weba",
        "webm",
        "wma",
        "wv",
    )
)

_BLOCK_SAMPLES = 4 * SAMPLE_RATE
_GUESS_THEIR_LENGTH = ("aac", "amr")  # These containers state none.
_UNBOUNDED = ("pcm_f", "wavpack")  # Codecs that store floats as they are.
_PEAK_SAMPLES = 256
_LOUD_QUANTILE = 0.9
_SPIKE = 100  # Times the peak of the loud parts.
_OPPOSED = -0.5  # A correlation.
_ADVICE = "Record or export it again, as WAV for example, or remove it."


def stream_audio(path: Path, *, warn: bool = True) -> Iterator[Array]:
    """Blocks of float32 samples, a few seconds each, from -1 to 1. Channels are averaged."""
    samples = 0
    try:
        scale = _full_scale(path)
        for block in _decode(path, warn):
            samples += len(block)
            if not np.isfinite(block).all():
                raise UserError(f"{path} is damaged: some of its samples are not numbers. {_ADVICE}")
            if samples > MAX_RECORDING_HOURS * 3600 * SAMPLE_RATE:
                raise UserError(f"{path} is longer than {MAX_RECORDING_HOURS} hours. Split it into shorter files.")
            yield (block / scale).clip(-1, 1)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Give the path of an audio file.") from error
    except av.FFmpegError as error:
        raise UserError(f"{path} is damaged, or is not audio ({error.strerror}). {_ADVICE}") from error
    if not samples:
        raise UserError(f"{path} is empty: it holds no audio. {_ADVICE}")


def read_audio(path: Path) -> Array:
    """A whole recording at once."""
    return np.concatenate(list(stream_audio(path)))


def to_pcm(samples: Array) -> Array:
    """Samples at full scale 1 as an I2S microphone gives them: 24 bits at the top of an int32."""
    pcm: Array = np.rint(np.clip(samples, -1, 1 - 2**-23) * 2**23).astype(np.int32) << 8
    return pcm


def _open(path: Path) -> av.container.InputContainer:
    return av.open(str(path.absolute()))  # An absolute path is never taken for a URL.


def _full_scale(path: Path) -> float:
    """1, but for integers that were saved as floats. A spike is no reason to turn all the rest down."""
    if path.stat().st_size == 0:
        return 1
    with _open(path) as container:
        decoders = [stream.codec_context for stream in container.streams.audio[:1]]
        if not any(decoder and decoder.name.startswith(_UNBOUNDED) for decoder in decoders):
            return 1
    blocks = (np.abs(block) for block in _decode(path, warn=False))
    parts = [np.maximum.reduceat(block, np.arange(0, len(block), _PEAK_SAMPLES)) for block in blocks]
    peaks = np.concatenate([np.zeros(0), *parts])
    peaks = peaks[np.isfinite(peaks) & (peaks > 0)]
    loud = np.quantile(peaks, _LOUD_QUANTILE, method="lower") if len(peaks) else 0
    return float(peaks[peaks <= _SPIKE * loud].max()) if loud > 1 else 1


def _decode(path: Path, warn: bool) -> Iterator[Array]:
    if path.stat().st_size == 0:
        return
    with _open(path) as container:
        if not container.streams.audio:
            return
        # Files that were joined can change their format part of the way through.
        stretches = itertools.groupby(_frames(container, path, warn), lambda f: (f.format.name, f.layout.name, f.rate))
        for _, frames in stretches:
            resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_BLOCK_SAMPLES)
            blocks = (block for frame in itertools.chain(frames, [None]) for block in resampler.resample(frame))
            yield from _mixed(block.to_ndarray().reshape(block.samples, -1) for block in blocks)


def _mixed(blocks: Iterator[Array]) -> Iterator[Array]:
    """The mean of the channels. One that has so far opposed the loudest is turned over, or the two would cancel."""
    products: Array | float = 0.0
    for channels in blocks:
        signs = np.ones(channels.shape[1], np.float32)
        if len(signs) > 1 and np.isfinite(channels).all():
            products = covariance = products + np.cov(channels.T, bias=True) * len(channels)
            powers = covariance.diagonal()
            signs[covariance[powers.argmax()] < _OPPOSED * np.sqrt(powers * powers.max())] = -1
        yield channels @ (signs / len(signs))


def _frames(container: av.container.InputContainer, path: Path, warn: bool) -> Iterator[av.AudioFrame]:
    """FFmpeg steps over some damage without a word, so this warns when part of the recording is missing."""
    stream = container.streams.audio[0]
    seconds, cut = 0.0, False
    for packet in container.demux(stream):
        cut |= packet.is_corrupt
        for frame in stream.decode(packet):
            seconds += frame.samples / frame.rate
            yield frame
    stated = 0 if container.format.name in _GUESS_THEIR_LENGTH else (container.duration or 0) / av.time_base
    if warn and seconds and (cut or seconds < 0.98 * stated - 0.1):
        progress.warn(f"{path} is damaged or was never finished. Using the {seconds:.1f} s of it that can be read.")
