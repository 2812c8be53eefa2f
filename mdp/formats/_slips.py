"""Finds the likely slips among a table's states.

A table need not give rows to a terminal state, nor lead to a first one. So a mistyped name makes a valid model,
with one more state and other values.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..numbers import Array
from ._cells import whole_number

_MOST_NAMES = 20_000  # nobody types more, and comparing them is slow
_LONGEST_NAME = 80
_FEWEST_LETTERS = 3  # different ones, or the name is a code such as HHT or XO-X

_NOT_WHOLE = re.compile(r"[+-]?\d*[.,]\d+|na|null", re.IGNORECASE)
_FILLER = re.compile(r"[\s_.,;:\"\u0300-\u036f\u200b-\u200d\ufeff]|-(?!\d)")
_NUMBER = re.compile(r"-?\d+")
# What tells apart the names of a scheme: s12, stage III, roomB, cell c, hot+.
_INDEX = re.compile(r"-?\d+|(?<![A-Z])(?:[IVX]{2,4}|[A-Z])(?![A-Za-z])|(?<![A-Za-z])[a-z](?![a-z])|[+*']")
_ZERO_FOR_O = re.compile(r"(?<=[a-z])0(?=[a-z]{2})")
_LOOKALIKES = str.maketrans("oOlI", "0011")
_ENDINGS = re.compile(r"end|exit|done|over|out|stop|quit|goal|win|won|los[est]|fail|dead|died|sold|gold|hole|pit|bust")

Slip = tuple[int, str]  # a state, and what makes it doubtful


def among_numbers(ids: Array, idle: Array) -> Iterator[Slip]:
    """The `idle` states, which have no rows, that lie further outside the others than those lie apart."""
    low, high = ids[~idle][[0, -1]]
    step = np.diff(ids[~idle]).max(initial=1)
    above = (ids > high) & (np.diff(ids, prepend=ids[0]) > step)
    below = (ids < low) & ((np.diff(ids, append=ids[-1]) > step) | (ids < 0) & (low >= 0))
    return ((int(i), f"is out of the range {low} to {high}") for i in np.flatnonzero(above | below))


def among_names(names: tuple[str, ...], idle: Array, unreached: Array) -> Iterator[Slip]:
    if all(whole_number(names[i]) is not None for i in np.flatnonzero(~idle)):
        for i in np.flatnonzero(idle).tolist():
            if _NOT_WHOLE.fullmatch(names[i]) or _is_misread_number(names[i]):
                yield i, "is not a whole number like the others"
    if len(names) <= _MOST_NAMES and np.any([idle, unreached]):
        typed = {i: name for i, name in enumerate(names) if len(name) <= _LONGEST_NAME}
        yield from _misspelt(typed, idle, unreached)
        yield from _outside_their_series(typed, idle)


def _is_misread_number(name: str) -> bool:
    return whole_number(name) is None and len(name) > 1 and whole_number(name.translate(_LOOKALIKES)) is not None


class _Spelling(NamedTuple):
    """A name without its case, accents and spacing. `words` also leaves out the `indices`."""

    letters: str
    numbers: tuple[int, ...]
    words: str
    indices: tuple[str, ...]

    @classmethod
    def of(cls, name: str) -> "_Spelling":
        name = _ZERO_FOR_O.sub("o", unicodedata.normalize("NFKD", name))
        letters, words = (_FILLER.sub("", pattern.sub("", name)).casefold() for pattern in (_NUMBER, _INDEX))
        return cls(letters, tuple(map(int, _NUMBER.findall(name))), words, tuple(_INDEX.findall(name)))

    def variants(self) -> Iterator[tuple[object, ...]]:
        """Two names share a variant if they are spelt alike, or but for one character or a swap of two."""
        if self.numbers or len(set(self.letters)) >= _FEWEST_LETTERS:
            yield self.letters, self.numbers
        words = self.words
        for i in range(len(words) + 1):
            yield self.indices, words[:i], words[i:]
            yield self.indices, words[:i], words[i + 1 :]
            yield self.indices, words[:i], frozenset(words[i : i + 2]), words[i + 2 :]


def _misspelt(names: dict[int, str], idle: Array, unreached: Array) -> Iterator[Slip]:
    """A name that is like several others, as roomc is like rooma and roomb, belongs to a scheme."""
    spellings = {i: _Spelling.of(name) for i, name in names.items()}
    sharing: dict[tuple[object, ...], set[int]] = defaultdict(set)
    for i, spelling in spellings.items():
        for key in spelling.variants():
            sharing[key].add(i)

    def alike(i: int) -> set[int]:
        return {j for key in spellings[i].variants() for j in islice(sharing[key], 4)} - {i}

    for i in (*np.flatnonzero(idle).tolist(), *np.flatnonzero(unreached).tolist()):
        if i not in names or len(others := {j for j in alike(i) if not (idle[i] and idle[j])}) != 1:
            continue
        own, other = spellings[i], spellings[meant := others.pop()]
        is_ending = any(idle[j] and _ENDINGS.fullmatch(spellings[j].words) for j in (i, meant))
        is_word = len(set(other.words)) >= _FEWEST_LETTERS
        if own[:2] == other[:2] or (is_word and not is_ending and i > 0):  # the first state needs no way into it
            yield i, f"looks like a slip for {names[meant]!r}"


def _outside_their_series(names: dict[int, str], idle: Array) -> Iterator[Slip]:
    """Names such as s1, s2 and s33 are judged by their numbers."""
    series: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for i, name in names.items():
        if parts := re.fullmatch(r"(\D*)(\d{1,18})(\D*)", name):
            series[parts[1], parts[3]][int(parts[2])] = i
    for members in series.values():
        ids, states = np.array(sorted(members.items())).T
        if idle[states].any() and (~idle[states]).sum() > 1:
            yield from ((int(states[i]), cause) for i, cause in among_numbers(ids, idle[states]))
