"""The tree of a statement. It is immutable and typed, and nothing simplifies it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from ...mdp.numbers import Array
from .types import INTEGER, SCALAR, Type, join


class Domain(Enum):
    """The values that an input ranges over, by component. A simplex is along the last axis."""

    REAL = "any real"
    UNIT = "in [0, 1]"
    DISCOUNT = "in [0, 1)"
    COUNT = "an integer ≥ 0"
    SIMPLEX = "a probability distribution"


class Notation(NamedTuple):
    """Templates in which `$name` stands for the argument of that name."""

    typst: str
    latex: str


@dataclass(frozen=True, eq=False)
class Input:
    """Something that a statement is claimed for all values of: a variable, or a part of the MDP."""

    name: str
    type: Type
    domain: Domain
    meaning: str
    notation: Notation


@dataclass(frozen=True, eq=False)
class Word:
    """One form of a name, such as `L(v, pi)`. See `vocabulary.word` for the fields."""

    name: str
    parameters: tuple[str, ...]
    result: Type | None
    meaning: str
    notation: Notation
    evaluate: Callable[..., Array] | None = None
    definition: str | None = None
    reads: tuple[str, ...] = ()
    fixed_point: bool = False
    cost: int = 1
    random: bool = False
    rounded: bool = False

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})" if self.parameters else self.name


@dataclass(frozen=True)
class Number:
    """A literal, never negative. `text` is how it was written."""

    value: Fraction
    text: str = field(compare=False)

    @cached_property
    def _hash(self) -> int:
        return hash(self.value)

    def __hash__(self) -> int:
        return self._hash

    @property
    def type(self) -> Type:
        return INTEGER if self.value.denominator == 1 else SCALAR


@dataclass(frozen=True)
class Apply:
    """A word with its arguments. The operators are the words `+`, `-`, `*`, `/`, `**` and `neg`."""

    word: Word
    args: tuple[Term, ...]
    type: Type

    @cached_property
    def _hash(self) -> int:
        return hash((self.word, self.args))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def size(self) -> int:
        """The number of nodes when written out."""
        return 1 + sum(arg.size if isinstance(arg, Apply) else 1 for arg in self.args)

    @cached_property
    def depth(self) -> int:
        return 1 + max((arg.depth for arg in self.args if isinstance(arg, Apply)), default=0)


Term = Number | Input | Apply


@dataclass(frozen=True)
class Comparison:
    """`left relation right`, in every component."""

    left: Term
    relation: str
    right: Term

    @property
    def small(self) -> Term:
        return self.right if self.relation in (">", ">=") else self.left

    @property
    def large(self) -> Term:
        return self.left if self.relation in (">", ">=") else self.right

    @property
    def is_strict(self) -> bool:
        return self.relation in ("<", ">")

    @property
    def is_equality(self) -> bool:
        return self.relation == "=="

    @cached_property
    def type(self) -> Type:
        joined = join(self.left.type, self.right.type)
        assert joined is not None
        return joined


def subterms(*roots: Term, unfold: Callable[[Apply], Term | None] = lambda _: None) -> Iterator[Term]:
    """Each distinct subterm once, parents first. `unfold` may give a further term to look inside."""
    seen: set[Term] = set()
    pending = list(reversed(roots))
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        yield term
        if isinstance(term, Apply):
            pending += filter(None, [unfold(term), *reversed(term.args)])
