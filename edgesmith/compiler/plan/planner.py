"""Chooses a plan: the fastest under a ceiling of RAM, or else the one that best trades time against RAM."""

import functools
import itertools
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from edgesmith.compiler import costs
from edgesmith.compiler.calls import aligned
from edgesmith.compiler.plan.layout import ARENA_ALIGNMENT, Plan, lay_out
from edgesmith.compiler.plan.search import BUDGET_STEP, Draft, Search
from edgesmith.compiler.plan.stages import Lifetimes
from edgesmith.compiler.plan.timing import Timing
from edgesmith.compiler.steps import Lowering

TIME_WEIGHT = 5  # One percent of time is worth this many percent of RAM.
STACK_BYTES = 300  # About what the kernels take, whatever the plan.
INTERPRETER_BYTES_PER_STEP = 100  # At least, for its records of the operator and its tensors.
ROOMY_SHARE = 0.87  # Of the chip's largest arena. Past this, a model crowds out the rest of a sketch.
INTERNAL_SHARE = 0.25  # Of the same, for a model whose arena is in PSRAM.
CALLER_BYTES = 3 * 1024  # Of the cache, left for the code around the model when constants are chosen for RAM.
FINALISTS = 5  # Drafts that are laid out and timed in full.
MANY_STEPS = 150  # With more, timing a plan is slow, so fewer sets of constants are tried.
_SHARES_OF_SPARE = (0, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 7 / 8, 1)


@dataclass(frozen=True)
class _Timed:
    plan: Plan
    cycles: float


class Planner:
    def __init__(self, lowering: Lowering, cores: int) -> None:
        self._lowering, self._chip, self._cores = lowering, lowering.chip, cores
        self._lifetimes = Lifetimes(lowering)
        self._search = Search(lowering, self._lifetimes, cores)
        self._weights = sum({step.node: step.weight_bytes for step in lowering.steps}.values())
        self._drafts = self._search.drafts(self._miss_rate(0))
        self._laid_out = functools.cache(lambda draft: lay_out(draft.stages, lowering, self._lifetimes))
        # Many ceilings of RAM lead to the same plans.
        self._most_read = functools.cache(lambda plan: Timing(plan.stages, self._chip).most_read())
        self._timed = functools.cache(self._holding)

    @functools.cached_property
    def smallest(self) -> Plan:
        tightest = sorted(self._drafts, key=lambda draft: draft.budget)[:FINALISTS]
        return min(map(self._laid_out, tightest[::-1]), key=lambda plan: plan.arena_bytes)

    def fastest(self, ram: int) -> Plan:
        """In an arena of at most `ram` bytes, which `smallest` must fit."""
        ram -= ram % ARENA_ALIGNMENT
        plans = {self.smallest: None}
        for drafts in (self._drafts, self._drafts_without_flash if self._weights < ram else []):
            near = [draft for draft in drafts if draft.budget <= ram * BUDGET_STEP]
            # The fastest, and those that do best once their spare RAM holds constants.
            for ranked in (near, sorted(near, key=lambda draft: draft.cycles - self._saving(ram - draft.budget))):
                fitting = (plan for plan in map(self._laid_out, ranked) if plan.size <= ram)
                plans |= dict.fromkeys(itertools.islice(fitting, 2))
        timed = (timed for plan in plans for timed in self._with_constants(plan, ram))
        return min(timed, key=lambda timed: (timed.cycles, timed.plan.size)).plan

    def balanced(self) -> Plan:
        """An interpreter holds each step's inputs and outputs whole. Speed is never bought with more RAM than that,
        or with half as much again for a second core's scratch.
        """
        records = INTERPRETER_BYTES_PER_STEP * len(self._lowering.steps)
        ceiling = (
            min(self._lifetimes.peak * (1 + self._cores) // 2 + records, int(ROOMY_SHARE * self._chip.arena_bytes)) or 1
        )

        def score(cycles: float, ram: float) -> float:
            excess = math.log(max(ram / ceiling, 1))
            return TIME_WEIGHT * math.log(max(cycles, 1)) + math.log(ram + STACK_BYTES) + 10 * excess

        finalists = sorted(self._drafts, key=lambda draft: score(draft.cycles, draft.budget))[:FINALISTS]
        timed = (timed for draft in finalists for timed in self._with_constants(self._laid_out(draft), ceiling))
        return min(timed, key=lambda timed: score(timed.cycles, timed.plan.size)).plan

    def in_psram(self, plan: Plan) -> Plan:
        """PSRAM is no faster than flash, so it holds no constants; and the busiest blocks stay in internal RAM."""
        room = int(INTERNAL_SHARE * self._chip.arena_bytes)
        split = lay_out(plan.stages, plan.lowering, Lifetimes(plan.lowering), room)
        return split if split.size <= plan.size else plan

    @functools.cached_property
    def _drafts_without_flash(self) -> list[Draft]:
        return self._search.drafts(None)

    def _miss_rate(self, spare: int) -> float:
        """Roughly, with so many bytes of the weights in RAM."""
        return costs.miss_rate(self._chip, max(self._weights - spare, 0) + 2 * costs.CODE_BYTES)

    def _saving(self, spare: int) -> float:
        missed = [max(self._weights - held, 0) * self._miss_rate(held) for held in (0, spare)]
        return costs.flash_cycles(self._chip, missed[0] - missed[1])

    def _with_constants(self, plan: Plan, ram: int) -> Iterator[_Timed]:
        """The plan as it is, then with more and more of its most-read constants in an arena of up to `ram` bytes."""
        constants, alignment = self._most_read(plan), self._chip.alignment
        spare = min(max(ram - plan.size, 0), sum(aligned(size, alignment) for size in constants.values()))
        for share in _SHARES_OF_SPARE[:: 3 if len(self._lowering.steps) > MANY_STEPS else 1]:
            room, held = share * spare, []
            for constant, size in constants.items():
                if 0 < aligned(size, alignment) <= room:
                    room -= aligned(size, alignment)
                    held.append((constant, size))
            yield self._timed(plan, tuple(held))

    def _holding(self, plan: Plan, constants: tuple[tuple[Hashable, int], ...]) -> _Timed:
        held = dict(constants)
        return _Timed(
            plan.holding(held, self._chip.alignment), Timing(plan.stages, self._chip).cycles(held, CALLER_BYTES)
        )
