"""The value of a term on a batch of float instances, or on one exact instance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
from flint import arb, fmpq
from numpy.random import Generator

from ...mdp import MDP, numbers
from ...mdp.numbers import Array
from .application import MAX_STEPS
from .parser import unfold
from .terms import Apply, Comparison, Input, Number, Term
from .types import VECTOR, Type, axis_positions, join
from .vocabulary import parameter_type

Shared = TypeVar("Shared")


@dataclass(frozen=True)
class Instance:
    """A value for each input. Every array has a leading batch axis, of length 1 where the batch shares the value.

    `P`, `R` and `gamma` are always present. An exact instance is a batch of one.
    """

    sizes: Mapping[str, int]
    values: Mapping[str, Array]

    @property
    def is_exact(self) -> bool:
        return numbers.is_exact(self.values["gamma"])

    @cached_property
    def batch(self) -> int:
        return max(map(len, self.values.values()))

    def replace(self, **values: Array) -> "Instance":
        return Instance(self.sizes, {**self.values, **values})

    def take(self, rows: Any) -> "Instance":
        """The instances at some positions of the batch."""
        return Instance(self.sizes, {name: x[rows] if len(x) > 1 else x for name, x in self.values.items()})

    def to_floats(self) -> "Instance":
        return Instance(self.sizes, {name: numbers.floats(x) for name, x in self.values.items()})


class World:
    """One instance under evaluation, and what a word's evaluator may ask of it. Each subterm is computed once.

    A random word draws `samples` independent values from `rng`.
    """

    def __init__(self, instance: Instance, rng: Generator | None = None, samples: int = 1) -> None:
        self.instance, self.rng, self.samples = instance, rng, samples
        self._known: dict[Any, Any] = {}

    @cached_property
    def mdp(self) -> MDP:
        return MDP.trusted(*(self.instance.values[name] for name in ("P", "R", "gamma")))

    def constant(self, x: Any) -> Array:
        """Integers or fractions as an array with a batch axis, in this world's kind of number."""
        return numbers.like([x], self.instance.values["gamma"])

    def undefined(self, *shape: int) -> Array:
        """What a word of this shape returns where it has no value for any instance."""
        return numbers.only_where(np.zeros(1, dtype=bool), self.constant(np.zeros(shape, dtype=int)))

    def shared(self, compute: Callable[..., Shared], *arrays: Array) -> Shared:
        """`compute(world, *arrays)`, once, for several words that report parts of one computation."""
        key = (compute, *map(id, arrays))
        if key not in self._known:
            self._known[key] = compute(self, *arrays), arrays  # holding the arrays keeps their ids unique
        return self._known[key][0]

    def value(self, term: Term, type: Type | None = None) -> Array:
        """A term's array, broadcast to `type` if one is given."""
        if (x := self._known.get(term)) is None:
            with np.errstate(all="ignore"):
                x = self._known[term] = self._compute(term)
        if type is None or type.axes == term.type.axes:
            return x
        if (term, type) not in self._known:
            present = axis_positions(term.type.axes, type.axes) or []
            shape = [self.instance.sizes[axis] for axis in type.axes]
            narrow = [size if i in present else 1 for i, size in enumerate(shape)]
            self._known[term, type] = np.broadcast_to(x.reshape(len(x), *narrow), (len(x), *shape))
        return self._known[term, type]

    def sides(self, comparison: Comparison) -> tuple[Array, Array]:
        """The side that is claimed to be smaller and the other one, each as (batch, components)."""
        small, large = (self.value(side, comparison.type) for side in (comparison.small, comparison.large))
        return small.reshape(len(small), -1), large.reshape(len(large), -1)

    def _compute(self, term: Term) -> Array:
        match term:
            case Number(value):
                return self.constant(value)
            case Input(name):
                return self.instance.values[name]
        if (body := unfold(term)) is not None:
            return self.value(body, term.type)
        assert term.word.evaluate is not None
        result = term.word.evaluate(self, *map(self.value, term.args, argument_types(term)))
        if self.instance.is_exact and not {fmpq, arb}.issuperset(map(type, result.flat)):
            raise TypeError(f"{term.word.signature} let a number that is not exact into an exact run")
        return result


@lru_cache(maxsize=16_384)
def argument_types(term: Apply) -> list[Type]:
    """What each argument is broadcast to. A number counts as a constant vector where an array is reduced."""
    declared = [parameter_type(parameter) for parameter in term.word.parameters]
    common = join(*(arg.type for arg, type in zip(term.args, declared, strict=True) if type is None))
    if common is None or (term.word.result and not common.axes):
        common = VECTOR
    return [type or common for type in declared]


def repeat(step: Callable[[Array], Array], x: Array, k: Array) -> Array:
    """`step` applied k times, with a k for each instance. Undefined for a negative or an excessive k."""
    allowed = np.asarray((k >= 0) & (k <= MAX_STEPS), dtype=bool)
    counts = numbers.floats(np.where(allowed, k, 0))
    fewest = counts.min()
    for done in range(int(counts.max())):
        stepped = step(x)
        if numbers.is_exact(x) and not numbers.has_balls(stepped):
            _check_length(stepped)
        x, previous = (stepped if done < fewest else np.where(numbers.aligned(counts > done, x), stepped, x)), x
        if done % 4 == 3 and np.array_equal(x, previous):
            break
    return numbers.only_where(allowed, x)


def _check_length(x: Array) -> None:
    if max(entry.height_bits() for entry in x.flat) > 40 * MAX_STEPS:
        raise numbers.Undefined("the fractions have grown too long to go on")
