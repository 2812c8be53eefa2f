"""One round of the search: draw a batch, climb in floats, and recheck the best candidates exactly.

A round depends on nothing but its own description, so rounds can run anywhere and in any order.
"""

import math
import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ...theory.language import Instance
from ...theory.language.terms import Domain
from ..workers import abandoned
from .climbing import BROODS, Climber, Population, best_of_groups
from .confirming import is_cheap, recheck
from .drawing import draw, family_names
from .enlarging import extent
from .moves import Mover
from .recipes import Recipe
from .repairs import Repair, plan_repairs, repaired
from .scoring import Scores, counts, is_moderate, side_ratios
from .slack import CLIMBED, Cell, Slack, SlackTable, tabulated
from .space import LAP, MAX_SIZE, Space

_DRAWS = 4 * BROODS  # for each lineage
_STEPS = 11  # in the first lap; later rounds take multiples of it
_STEP_MULTIPLES = (2, 2, 4, 3, 9, 1, 2)
_MOST_LINEAGES = 112
_WORK = 64_000  # entries of P in a step's batch; it keeps the time of a round about even across sizes
_PLAN_VARIANTS = 3
_WORTH_ENLARGING = 0.05  # the gain in score for which an axis is doubled again
_LONGEST = (128, 128, 192, 256)  # the size up to which an axis is doubled, lap by lap, where transitions matter
_SAMPLE = 24


@dataclass(frozen=True)
class Outcome:
    """`counted` instances met the assumptions in floats; `confirmed` says that one of them also did so exactly.

    `nearest` has the float instances with the largest ratio of the sides, overall and among the moderate.
    `sample` has some (large side, small side) pairs.
    """

    counted: int = 0
    confirmed: bool = False
    witness: Instance | None = None
    nearest: list[tuple[float, Instance]] = field(default_factory=list)
    sample: list[tuple[float, float]] = field(default_factory=list)
    slack: SlackTable = field(default_factory=dict)


@dataclass(frozen=True)
class Round:
    """`most_instances` scales the round down for a small budget. `deadline` is in seconds since the epoch."""

    space: Space
    recipe: Recipe
    seed: int
    index: int
    most_instances: int = 10**9
    deadline: float = math.inf
    needs_confirming: bool = True
    tabulating: bool = False

    @cached_property
    def _rng(self) -> Generator:
        name = zlib.crc32(self.space.statement.expanded_text.encode())
        return np.random.default_rng(np.random.SeedSequence([self.seed, name, self.index]))

    @cached_property
    def _repairs(self) -> tuple[Repair, ...]:
        return plan_repairs(self.space, self.index % _PLAN_VARIANTS)

    def sample(self) -> Instance | None:
        """The batch that the round starts from; None if no sizes meet the assumptions."""
        if not (sizes := self.space.sizes(self.index, self.recipe.actions, self.recipe.steps, self._rng)):
            return None
        roomy = min(8 * _DRAWS, 20 * _WORK // self._entries(sizes), self.most_instances // 2)
        batch = max(_DRAWS * self._lineages(sizes), roomy if self.space.statement.cost < 10 else 0)
        with np.errstate(all="ignore"):
            return repaired(self._repairs, draw(self.space, self.recipe, sizes, batch, self._rng), self._rng)

    def run(self) -> Outcome:
        if not (first := self.sample()):
            return Outcome()
        by_terms = self.index % 5 in (2, 4)
        climber = Climber(self.space, self.recipe, self._repairs, self._mover(first.sizes), by_terms, self._rng)
        with np.errstate(all="ignore"):
            marks = climber.scores(first)
            population = best_of_groups(first, marks, self._lineages(first.sizes))
            if steps := self._steps(first.sizes):
                population = self._enlarged(climber, self._climbed(climber, population, steps))
            outcome = self._outcome(first, marks, population)
            return replace(outcome, slack=self._slack(first, marks, outcome)) if self.tabulating else outcome

    def _slack(self, first: Instance, marks: Scores, outcome: Outcome) -> SlackTable:
        """The drawn instances by family, and one cell for those that the climb made from them."""
        families = family_names(self.space, self.recipe, first)
        table = dict(tabulated(self.space.statement.links[0], first, marks.counts, families))
        if climbed := outcome.counted - int(marks.counts.sum()):
            best = [1 - max(ratio for ratio, _ in outcome.nearest)] if outcome.nearest else []
            cell = Cell(first.sizes["S"], first.sizes["A"], "any", CLIMBED)
            table[cell] = Slack(climbed, least=min(best, default=math.inf))
        return table

    def _expired(self) -> bool:
        return time.time() > self.deadline or abandoned()

    def _entries(self, sizes: Mapping[str, int]) -> int:
        """About the work that one instance takes. A P that the whole batch shares is applied by one matrix product."""
        states, actions = sizes["S"], sizes["A"]
        model = states * (actions + states // 4) if "P" in self.space.fixed else states * actions * states
        return model + states * actions * sizes.get("T", 0)

    def _lineages(self, sizes: Mapping[str, int]) -> int:
        if self.space.statement.cost >= 10:
            return max(1, min(6, _WORK // (64 * self._entries(sizes)), self.most_instances // _DRAWS))
        affordable = _WORK // (BROODS * self._entries(sizes) * (1 + self.recipe.steps // 8))
        return max(2, min(_MOST_LINEAGES, affordable, self.most_instances // (BROODS * _STEPS + _DRAWS)))

    def _steps(self, sizes: Mapping[str, int]) -> int:
        if self.space.statement.cost >= 10 or not self.space.free:
            return 0
        short = self.index < LAP or self._entries(sizes) > _WORK // 32
        steps = _STEPS * (1 if short else _STEP_MULTIPLES[self.index % len(_STEP_MULTIPLES)])
        return min(steps, max(0, self.most_instances // (2 * BROODS) - 4), 30 * _WORK // self._entries(sizes))

    def _mover(self, sizes: Mapping[str, int]) -> Mover:
        """Half of the rounds hold the discount and alpha, since many bounds are trivially tight at their ends."""
        held = (Domain.DISCOUNT, Domain.UNIT) if self.index % 4 in (0, 1) else ()
        movable = [
            entry
            for entry in self.space.free.values()
            if not (entry.domain in held and not entry.type.axes)
            and not (entry.domain == Domain.SIMPLEX and sizes[entry.type.axes[-1]] == 1)
        ]
        movable += [entry for entry in movable if entry.type.axes] * 2
        most_steps = self.recipe.steps * (2 if self.index < 2 * LAP else 4 if self.index % 5 else 40)
        return Mover(self.space, movable or list(self.space.free.values()), max(most_steps, self.space.largest_count))

    def _climbed(self, climber: Climber, population: Population, steps: int) -> Population:
        for step in range(steps):
            if self._expired() or (step >= _STEPS and population.score.max() > 0):
                break
            population = climber.step(population, cull=step % 5 == 4)
        return population

    def _enlarged(self, climber: Climber, population: Population) -> Population:
        """Doubles one axis or count for as long as that brings a violation nearer."""
        quantity, limit = self._to_enlarge()
        while quantity and -math.inf < (top := population.score.max()) <= 0 and not self._expired():
            sizes = {axis: n * (1 + (axis == quantity)) for axis, n in population.instances.sizes.items()}
            too_large = 2 * extent(population.instances, quantity) > limit or not self.space.allows(sizes)
            if top > -_WORTH_ENLARGING / 100 or too_large:
                break
            larger = climber.enlarge(population, quantity, min(24, self._lineages(sizes)))
            if not larger.score.max() > min(0, top + _WORTH_ENLARGING):
                return population._replace(counted=larger.counted)
            population = self._climbed(climber, larger, min(4, self._steps(sizes)))
        return population

    def _to_enlarge(self) -> tuple[str | None, int]:
        """The states in two rounds of three, and the other axes and counts in turn; and how far to go."""
        axes = [axis for axis in self.space.statement.axes if axis not in self.space.fixed_sizes]
        options = axes + [name for name, entry in self.space.free.items() if entry.domain == Domain.COUNT]
        if not options:
            return None, 0
        quantity = "S" if "S" in axes and self.index % 3 else options[-1 - self.index // 3 % len(options)]
        lap = min(self.index // LAP, len(_LONGEST) - 1)
        size = _LONGEST[lap] if "P" in self.space.statement.inputs else MAX_SIZE // 2
        return quantity, size if quantity in axes else size * (1 + 3 * lap)

    def _outcome(self, first: Instance, marks: Scores, population: Population) -> Outcome:
        top = population.best(3)
        candidates = [top.instances.take([i]) for i in np.flatnonzero(top.score > 0)]
        suspect = bool(candidates)
        if not suspect and (self.needs_confirming or is_cheap(self.space, top.instances)):
            candidates = [top.instances.take([0]), first.take([int(marks.counts.argmax())])]
            candidates = candidates if self.needs_confirming else candidates[self.index % 2 :][:1]
        confirmed, witness = recheck(self.space, self._repairs, candidates, suspect, self.deadline)
        link, counted = self.space.statement.links[0], max(population.counted, confirmed)
        if witness or link.is_equality or not population.counted:
            return Outcome(counted, confirmed, witness)
        climbed = population.instances
        nearest = self._nearest(climbed, np.where(counts(population.score), side_ratios(link, climbed)[0], -np.inf))
        if self.space.statement.cost >= 10 or not marks.counts.any():  # with no climb, those are the best drawn
            return Outcome(counted, confirmed, None, nearest)
        drawn = first.take(np.flatnonzero(marks.counts)[:: max(1, first.batch // 96)])
        ratios, small, large = side_ratios(link, drawn)
        sample = [(float(b), float(a)) for a, b in zip(small, large, strict=True) if a > 0 and 0 < b < math.inf]
        return Outcome(counted, confirmed, None, nearest + self._nearest(drawn, ratios), sample[:_SAMPLE])

    def _nearest(self, batch: Instance, ratios: np.ndarray) -> list[tuple[float, Instance]]:
        searched = Instance(batch.sizes, {name: x for name, x in batch.values.items() if name not in self.space.fixed})
        rows = {int(ratios.argmax()), int(np.where(is_moderate(searched), ratios, -np.inf).argmax())}
        return [(float(ratios[row]), searched.take([row])) for row in sorted(rows) if ratios[row] > -np.inf]
