"""PRISM's explicit files: NAME.tra, with rewards in NAME.srew and NAME.trew and the start in NAME.lab beside it.

The files of a Markov chain have no choices. Storm's .tra files have the kind of model in place of the counts.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import numbers
from ..errors import ModelError
from ..labels import Labels
from ..model import MDP
from ..numbers import Array
from ..transitions import MAX_PAIRS, Transitions, build, check_size
from ._cells import count, distinct, first_positions, indices, reals
from ._source import Source
from ._words import Words

NAME, SUFFIXES, SETTINGS = "PRISM", (".tra", ".srew", ".trew"), ("rewards", "costs")


class _Listing(NamedTuple):
    """Each line has some indices, a number and perhaps a name. A header with counts gives the `states`."""

    states: int | None
    places: list[Array]
    amounts: Array
    names: list[str]
    rows: Words


def read(source: Source) -> MDP:
    if source.path.suffix.lower() != ".tra":
        raise ModelError("this file has only rewards; name the .tra file that it belongs to")
    words = Words.of(source.text)
    is_chain = _is_chain(words)
    listing = _listing(words, _columns(is_chain), "probability", source.exact)
    if not len(listing.rows):
        raise ModelError("there are no transitions below the header")
    state, choice, successor = _with_choices(listing.places, is_chain)
    shape = listing.states or int(max(state.max(), successor.max())) + 1, int(choice.max()) + 1
    check_size(*shape)
    no_rewards = numbers.like(np.zeros(len(state), dtype=int), listing.amounts)
    listed = Transitions(state, choice, successor, listing.amounts, no_rewards, listing.rows.lines)
    files = _reward_files(source)
    for path in files:
        with _beside(source, path) as rewards:
            listed = replace(listed, reward=listed.reward + _rewards(rewards, listed, shape, is_chain))
    mdp = build(
        listed,
        shape,
        source.discount(),
        labels=_labels(listing.names, listed, shape),
        terminal=np.bincount(state, minlength=shape[0]) == 0,
        start=_start(source, shape[0]),
        costs=source.flag("costs"),
    )
    used = " and ".join(path.name for path in files)
    return mdp.with_notes(f"Rewards are from {used}." if files else "With no .srew or .trew file, all rewards are 0.")


@contextmanager
def _beside(source: Source, path: Path) -> Iterator[Source]:
    try:
        yield replace(source, path=path)
    except ModelError as error:
        raise ModelError(f"in {path.name}, {error}") from error


def _is_chain(words: Words) -> bool:
    """By the header. It also refuses the kinds of model, and the ways of writing them, that are not read."""
    (line, header), (_, first) = [*words[:2], (1, []), (1, [])][:2]
    if len(header) == 4 and "-" in first[:1]:
        raise ModelError(f"line {line}: this is a POMDP, and only MDPs and Markov chains are read")
    if any(":" in word for word in first):
        raise ModelError("each line has a whole row; export the model again without the option rows")
    if any(word.startswith("[") for word in first):
        raise ModelError("the probabilities are intervals, and only MDPs and Markov chains are read")
    kind = header[0].lower() if len(header) == 1 else {2: "dtmc", 3: "mdp"}.get(len(header))
    if kind not in ("dtmc", "mdp"):
        raise ModelError(f"line {line}: the header of an MDP's file is 'states choices transitions'")
    return kind == "dtmc"


def _columns(is_chain: bool) -> tuple[str, ...]:
    return ("state", "successor") if is_chain else ("state", "choice", "successor")


def _with_choices(places: list[Array], is_chain: bool) -> list[Array]:
    return [places[0], np.zeros_like(places[0]), places[1]] if is_chain else places


def _listing(words: Words, columns: tuple[str, ...], amount: str, exact: bool) -> _Listing:
    rows, states, width = words[1:], None, len(columns) + 1
    rows.refuse((rows.widths < width) | (rows.widths > width + 1), f"a line is '{' '.join(columns)} {amount}'")
    for line, header in words[:1]:
        if len(header) > 1:
            states = count("the number of states", header[0], line)
            if (promised := indices(header[-1:], [line])[0]) != len(rows):
                raise ModelError(f"line {line}: the header promises {promised} lines, but {len(rows)} follow")
    places = [indices(rows.column(i), rows.lines) for i in range(len(columns))]
    for kind, place in zip(columns, places, strict=True):
        outside = (place < 0) | (place >= (MAX_PAIRS if kind == "choice" else states or MAX_PAIRS))
        rows.refuse(outside, f"{kind} {place[outside][:1].sum()} is out of range")
    return _Listing(states, places, reals([rows.column(width - 1)], rows.lines, exact)[0], rows.column(width), rows)


def _reward_files(source: Source) -> list[Path]:
    """PRISM numbers the files when a model has several reward structures: NAME1.srew, NAME2.srew, NAME2.trew."""
    structures: dict[str, list[Path]] = {}
    for path in sorted(source.path.parent.iterdir()):
        parts = re.fullmatch(rf"{re.escape(source.path.stem)}(\d*)\.(?i:[st]rew)", path.name)
        if parts and not (parts[1] and path.with_suffix(".tra").exists()):
            structures.setdefault(parts[1], []).append(path)
    if (chosen := source.settings.get("rewards")) is not None:
        if chosen not in structures:
            raise ModelError(f"there is no {source.path.stem}{chosen}.srew or .trew")
        return structures[chosen]
    if len(structures) > 1 and "" not in structures:
        raise ModelError(
            f"the model has {len(structures)} sets of rewards; choose one, as in FILE:rewards={min(structures)}"
        )
    return structures[min(structures)] if structures else []


def _rewards(source: Source, listed: Transitions, shape: tuple[int, int], is_chain: bool) -> Array:
    """What a file of rewards adds to each transition."""
    by_state, words = source.path.suffix.lower() == ".srew", Words.of(source.text)
    listing = _listing(words, ("state",) if by_state else _columns(is_chain), "reward", source.exact)
    if listing.states != shape[0]:
        raise ModelError(f"the header must begin with the model's number of states, which is {shape[0]}")
    if by_state:
        given, wanted = listing.places[0], listed.state
    else:
        places, cells = _with_choices(listing.places, is_chain), (*shape, shape[0])
        listing.rows.refuse(places[1] >= shape[1], "the model has no such choice")
        given = np.ravel_multi_index(places, cells)
        wanted = np.ravel_multi_index((listed.state, listed.action, listed.successor), cells)
        listing.rows.refuse(first_positions(given, wanted) < 0, "the model has no transition that this reward is for")
    listing.rows.refuse(first_positions(given, given) != np.arange(len(listing.rows)), "this reward is given twice")
    return np.append(listing.amounts, listed.reward[:1] * 0)[first_positions(wanted, given)]


def _labels(names: list[str], listed: Transitions, shape: tuple[int, int]) -> Labels:
    """Choices are numbered within each state, and their names are only shown."""
    if not any(names):
        return Labels()
    different, which = distinct(names)
    suffixes = np.zeros(shape, dtype=np.int64)
    suffixes[listed.state, listed.action] = which + 1
    shown = np.array(["", *(f" ({name})" if name else "" for name in different)])
    return Labels(pair_names=np.strings.add(np.array([*map(str, range(shape[1]))]), shown[suffixes]))


def _start(source: Source, states: int) -> Array:
    """The states that NAME.lab marks as init, alike."""
    if not (path := source.path.with_suffix(".lab")).is_file():
        return None
    with _beside(source, path) as labelling:
        (_, header), *rows = [*Words.of(labelling.text)] or [(1, [])]
        marks = {field.partition("=")[0] for field in header if field.endswith('="init"')}
        marked = [(line, fields[0].rstrip(":")) for line, fields in rows if marks & {*fields[1:]}]
        starts = np.isin(np.arange(states), indices([text for _, text in marked], [line for line, _ in marked]))
    return starts / starts.sum() if starts.any() else None
