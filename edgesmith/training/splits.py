"""Holding data out of training, in the most independent pieces that it has. Copies always stay on one side."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, Literal, Protocol, Self, TypeVar

import numpy as np

from edgesmith.base import progress
from edgesmith.data.folders import listing

Unit = Literal["sub-folders", "files", "stretches"]

TEST_SHARE = 0.2

_VALIDATION_SHARE = 0.1
_VALIDATION_SHARE_WITH_TEST = 0.08
_TOLERANCE = 1.25  # How far whole groups may overshoot the share.


class Part(Protocol):
    """All or a stretch of one recording or log."""

    @property
    def path(self) -> Path: ...

    @property
    def label(self) -> str | None:
        """Each label is on both sides. None where a part has no single one."""

    @property
    def session(self) -> str:
        """The sitting or person, as a sub-folder names it, or ""."""

    @property
    def content(self) -> Hashable:
        """Equal for parts that are copies of each other, or come from one file that must not be divided."""

    @property
    def size(self) -> int:
        """How many examples it holds."""

    def cut(self, share: float) -> tuple[Self, Self] | None:
        """Its start, and the last `share` of it, with nothing in both. None if it is too short."""


P = TypeVar("P", bound=Part)


@dataclass(frozen=True)
class Split(Generic[P]):
    train: Sequence[P]
    test: Sequence[P]  # For scores, and nothing else.
    validation: Sequence[P] = ()  # For the threshold, and for choosing among models.
    units: Mapping[str | None, Unit] = field(default_factory=dict)  # What was held out, by label.
    test_given: str = ""  # Where `test` is from, if it is no part of the data, and so is never trained on.
    sessions: str = "sub-folders"  # What the parts' sessions are, in the plural.

    @property
    def everything(self) -> list[P]:
        """All that may be trained on."""
        return [*self.train, *self.validation, *(() if self.test_given else self.test)]

    def copies(self) -> list[P]:
        """Test parts that the scored model has heard a copy of, because there was nothing else to score."""
        heard: dict[Hashable, set[Path]] = {}
        for part in self.everything if self.test_given else self.train:
            heard.setdefault(part.content, set()).add(part.path)
        cut = {label for label, unit in self.units.items() if unit == "stretches" and not self.test_given}
        return [part for part in self.test if part.content in heard and part.label not in cut]

    def method(self) -> str:
        """Where the test side is from, as in "held out as whole files"."""
        if self.test_given:
            return f"from {self.test_given}"
        trained = {part.path for part in self.train}
        shared = any(part.path in trained and self.units.get(part.label) == "files" for part in self.test)
        phrases = {"sub-folders": f"whole {self.sessions}", "files": "whole examples" if shared else "whole files"}
        phrases["stretches"] = "a separate stretch at the end of the only file"
        labels = {unit: [label for label, used in self.units.items() if used == unit] for unit in phrases}
        used = {phrases[unit]: names for unit, names in labels.items() if names}
        parts = [f"{phrase} ({listing(names, 5)})" if len(used) > 1 else phrase for phrase, names in used.items()]
        return f"held out as {' and as '.join(parts)}"


def hold_out(parts: Sequence[P], seed: int, *, validation: bool = True) -> Split[P]:
    """Of each label: whole sub-folders, else whole files, else a file's end."""
    random = np.random.default_rng(seed)
    share = TEST_SHARE + validation * _VALIDATION_SHARE
    outer = divide(parts, share, random, ["sub-folders", "files"])
    if not validation:
        return outer
    inner = divide(outer.test, _VALIDATION_SHARE / share, random, ["files"])
    return Split(outer.train, inner.train, inner.test, outer.units)


def with_test(parts: Sequence[P], test: Sequence[P], origin: str, seed: int, *, validation: bool = True) -> Split[P]:
    """The test data is given, so only a few files are held out, for validation."""
    known = {part.content for part in parts}
    fresh = [part for part in test if part.content not in known]
    if len(fresh) < len(test) and by_label(fresh).keys() == by_label(test).keys():
        copies = dict.fromkeys(part.path for part in test if part.content in known)
        progress.warn(f"Copies of training data in these test files are not scored: {listing(copies, 3)}.")
        test = fresh
    if not validation:
        return Split(parts, test, test_given=origin)
    inner = divide(parts, _VALIDATION_SHARE_WITH_TEST, np.random.default_rng(seed), ["files"])
    return replace(inner, test=test, validation=inner.test, units={}, test_given=origin)


def by_label(parts: Iterable[P]) -> dict[str | None, list[P]]:
    classes: dict[str | None, list[P]] = {}
    for part in parts:
        classes.setdefault(part.label, []).append(part)
    return classes


def total_size(parts: Iterable[Part]) -> int:
    return sum(part.size for part in parts)


def divide(parts: Sequence[P], share: float, random: np.random.Generator, units: Sequence[Unit]) -> Split[P]:
    """Hold out about `share` of each label, in the first of `units` that it has several of, or else in stretches.

    A sub-folder that several labels have, such as one person's, is on the same side in all of them if it can be.
    """
    sessions = {part.content: part.session for part in reversed(parts)}  # A copy goes where its original does.
    groups = {
        "sub-folders": lambda part: ("sub-folders", sessions[part.content]),
        "files": lambda part: ("files", part.content),
    }
    train: list[P] = []
    test: list[P] = []
    used: dict[str | None, Unit] = {}
    held: dict[Hashable, bool] = {}
    for label, members in by_label(parts).items():
        unit = next((unit for unit in units if len(set(map(groups[unit], members))) > 1), None)
        if unit:
            keys: list[Hashable] = [*map(groups[unit], members)]
        elif all(halves := [part.cut(share) for part in members]):
            train += [pair[0] for pair in halves if pair]
            test += [pair[1] for pair in halves if pair]
            used[label] = "stretches"
            continue
        else:  # One short example, or nothing but copies of it.
            keys = [(label, position) for position in range(len(members))]
        sizes: Counter[Hashable] = Counter()
        for key, part in zip(keys, members, strict=True):
            sizes[key] += part.size
        chosen = _choose(sizes, share, random, held) if len(sizes) > 1 else set()
        held = {key: key in chosen for key in sizes} | held
        for key, part in zip(keys, members, strict=True):
            (test if key in chosen else train).append(part)
        used[label] = unit or "files"
    return Split(train, test, units=used)


def _choose(
    sizes: Mapping[Hashable, int], share: float, random: np.random.Generator, held: Mapping[Hashable, bool]
) -> set[Hashable]:
    """Groups that come near `share` of the total: at least one, and never all.

    `held` says which side other labels have a group on.
    """
    groups, total = list(sizes), sum(sizes.values())
    target = share * total
    chosen = {group for group in groups if held.get(group)}
    size = inherited = sum(sizes[group] for group in chosen)
    for group in (groups[index] for index in random.permutation(len(groups))):
        if group not in held and size < target and size + sizes[group] <= _TOLERANCE * target:
            chosen.add(group)
            size += sizes[group]
    if size < total and (inherited or size >= target / 2):
        return chosen
    if held.keys() >= sizes.keys() or inherited:
        return _choose(sizes, share, random, {})
    possible = [group for group in groups if sizes[group] <= total / 2]
    return {min(possible, key=lambda group: (group in held, abs(np.log(sizes[group] / target))))}
