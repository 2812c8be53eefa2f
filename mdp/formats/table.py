"""CSV with one transition on each row, as CRAAM and MDPs.jl have it. Columns are found by their names."""

import csv
import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import InputError, ModelError
from ..model import MDP
from ..numbers import Array
from ..transitions import Transitions, build
from . import _naming
from ._cells import converted
from ._columns import Columns, columns_of, has_header, usual_header
from ._rows import rows_of
from ._source import TRUTH, Source

NAME, SUFFIXES, SETTINGS = "CSV", (".csv", ".tsv"), ("outcome", "names")


def recognises(source: Source) -> bool:
    return has_header(source)


def read(source: Source) -> MDP:
    """Names that differ only in letter case are one name, unless the rows make a model only if they are not."""
    if source.settings.get("names", "exact") != "exact":
        raise ModelError("the setting is written names=exact")
    columns, lines = columns_of(source)
    try:
        return _model(source, columns, lines, str if "names" in source.settings else _naming.folded)
    except ModelError:
        with suppress(ModelError):
            return _model(source, columns, lines, str)
        raise


def _model(source: Source, columns: Columns, lines: Array, key: Callable[[str], str]) -> MDP:
    said = columns.get("terminated")
    ends = converted(said, lines, _truth, bool) if said else np.zeros(len(lines), dtype=bool)
    states = _naming.states_of(columns["state"], columns["successor"], lines, key, ends, "names" in source.settings)
    actions = _naming.actions_of(columns["action"], states, lines, key)
    payment = columns["cost" if "cost" in columns else "reward"]
    listed = Transitions(states.state, actions.column, states.successor, columns["probability"], payment, lines)
    if (own := columns.get("discount")) is not None:
        listed.refuse(own != own[0], lambda _: "the discount differs from that of the first row")
    mdp = build(
        listed,
        (len(states.names), actions.width),
        source.discount(None if own is None else own[0]),
        labels=actions.labels(states.names),
        terminal=states.without_rows,
        terminated=ends,
        costs="cost" in columns,
    )
    return mdp.with_notes(*states.notes)


def _truth(text: str) -> bool:
    if (truth := TRUTH.get(text.strip().lower() or "no")) is None:
        raise InputError(f"{text[:40]!r} is not true or false")
    return truth


def encode(mdp: MDP, variables: Mapping[str, Any]) -> bytes:
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(usual_header(mdp.costs))
    writer.writerows(rows_of(mdp))
    return file.getvalue().encode()
