"""Telling known classes from strangers by the best score."""

import numpy as np

from edgesmith.base.numeric import Array

_MISSED_WINDOWS = 0.03  # The listener combines windows, which wins nearly all of these back.
_MOST_MISSED_WINDOWS = 0.1
_MISSED_SHORT_SOUNDS = 0.01
_SHORT_SOUND_MARGIN = 0.6
_LIKELIER_THAN_NOT = 0.5  # Than all else together.
_LEAST = 0.3  # Under this, noise starts to get a name.
_MOST = 0.98
_FEW_STRANGERS = 0.02
_TAIL_RANK, _TAIL_SPREAD = 100, np.geomspace(0.3, 3, 24)


def choose_threshold(own: Array, strangers: Array, *, short_sounds: bool) -> float:
    """From the best scores of held-out windows: those that were named correctly, and any of background audio.

    A short sound is judged on one window and gets no second chance, so its threshold is kept well under its scores.
    """
    if not len(own):
        return _LIKELIER_THAN_NOT
    if short_sounds:
        threshold = _SHORT_SOUND_MARGIN * float(np.quantile(own, _MISSED_SHORT_SOUNDS))
    else:
        # Among few windows even the lowest score is likely to be undercut, so stay under it by as much.
        threshold = float(np.quantile(own, _MISSED_WINDOWS)) * len(own) / (len(own) + 3)
    wanted = max(equal_error(own, strangers)[1] if len(strangers) else 0, 0 if short_sounds else _LIKELIER_THAN_NOT)
    threshold = max(threshold, min(wanted, float(np.quantile(own, _MOST_MISSED_WINDOWS))))
    return round(min(max(threshold, _LEAST), _MOST), 3)


def carry_threshold(threshold: float, before: Array, after: Array) -> float:
    """For a model whose best scores on some strangers have gone from `before` to `after`. It never falls."""
    allowed = max(int((before >= threshold).sum()), int(_FEW_STRANGERS * len(before)))
    return round(min(max(threshold, float(np.sort(after)[::-1][min(allowed, len(after) - 1)])), _MOST), 3)


def equal_error(own: Array, strangers: Array) -> tuple[float, float]:
    """The rate at which as many of `own` are refused as strangers are accepted, and the threshold that gives it."""
    scores = np.unique(np.concatenate([own, strangers]))
    thresholds = np.concatenate([scores[:1], (scores[:-1] + scores[1:]) / 2, scores[-1:] + 1e-3])
    refused = np.searchsorted(np.sort(own), thresholds) / len(own)
    accepted = 1 - np.searchsorted(np.sort(strangers), thresholds) / len(strangers)
    after = int(np.argmax(refused >= accepted))  # The first threshold refuses nothing, so this is never it.
    pair = [after, after - 1]
    gaps = (accepted - refused)[pair]
    return float(np.interp(0, gaps, refused[pair])), float(np.interp(0, gaps, thresholds[pair]))


def exceeded(peaks: Array, count: float, scale: float) -> float:
    """The height that `count` of such peaks would exceed, if they get e times rarer with each `scale` of height.

    The highest few are chance, or are the keyword itself, so this follows the tail up from those under them. A scale
    that was fitted to so few peaks would double the result's scatter.
    """
    ranks = max(count, _TAIL_RANK) * _TAIL_SPREAD
    heights = np.sort(peaks)[::-1].take(ranks.astype(int), mode="clip")
    return float(np.mean(heights + scale * np.log(ranks / count)))
