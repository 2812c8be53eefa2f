"""CSV with one transition on each row, as CRAAM and MDPs.jl have it. Columns are found by their names."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError, ModelError
from ..model import MDP
from ..numbers import Array
from ..transitions import Transitions, build
from . import _naming
from ._cells import converted, distinct, reals
from ._rows import rows_of
from ._source import TRUTH, Source

NAME, SUFFIXES, SETTINGS = "CSV", (".csv", ".tsv"), ("outcome", "names")

# The names that each column goes by, in lower case and without spaces or punctuation. Bellmark writes the first.
_COLUMNS = {
    "state": "idstatefrom state statefrom fromstate from source currentstate s",
    "action": "idaction action a",
    "successor": "idstateto nextstate stateto tostate to next target successor newstate sprime snext s' state' s2 sp",
    "probability": "probability prob p transitionprobability",
    "reward": "reward rewards r",
    "cost": "cost costs",
    "outcome": "idoutcome idmodel model",
    "terminated": "terminated done terminal terminates isterminated isdone isterminal",
    "discount": "discount gamma",
}
_ROLES = {name: role for role, names in _COLUMNS.items() for name in names.split()}
_NEEDED = ("state", "action", "successor", "probability")
_DELIMITERS = ",;\t| "
_HEADER_WITHIN = 50  # rows

Columns = dict[str, Any]  # by role: a list of texts, or an array once they are converted


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]

    @cached_property
    def roles(self) -> list[str | None]:
        """A name with a remark in brackets, as in `Cost (EUR)`, serves where no column has the bare name."""
        bare = [_role(cell) for cell in self.cells]
        remarked = [_role(re.split(r"[(\[]", cell)[0]) for cell in self.cells]
        return [role or (None if other in bare else other) for role, other in zip(bare, remarked, strict=True)]


def _role(name: str) -> str | None:
    return _ROLES.get(re.sub(r"[^a-z0-9']", "", name.lower()))


def recognises(source: Source) -> bool:
    return set(_NEEDED) <= set(_header(source).roles)


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _header(source: Source) -> _Header:
    """The row, and the delimiter, with the most names of columns."""
    candidates = [
        _Header(number, mark, cells)
        for number, line in enumerate(source.head.split("\n")[:_HEADER_WITHIN], 1)
        for mark in _DELIMITERS
        for cells in _reader(line.replace("\0", ""), mark)
    ]
    return max(candidates, key=lambda header: len({*header.roles} - {None}), default=_Header(1, ",", []))


def read(source: Source) -> MDP:
    """Names that differ only in letter case are one name, unless the rows make a model only if they are not."""
    header = _header(source)
    _check(header)
    if source.settings.get("names", "exact") != "exact":
        raise ModelError("the setting is written names=exact")
    if plain := _plain_columns(source, header):
        return _model(source, *plain, _naming.folded)
    columns, lines = _one_outcome(*_columns(source, header), source.settings.get("outcome"))
    amounts = [role for role in ("probability", "reward", "cost", "discount") if role in columns]
    found = reals([columns[role] for role in amounts], lines, source.exact, header.delimiter != ";")
    columns |= zip(amounts, found, strict=True)
    try:
        return _model(source, columns, lines, str if "names" in source.settings else _naming.folded)
    except ModelError:
        with suppress(ModelError):
            return _model(source, columns, lines, str)
        raise


def _model(source: Source, columns: Columns, lines: Array, key: Callable[[str], str]) -> MDP:
    ends = (
        converted(columns["terminated"], lines, _truth, bool) if "terminated" in columns else np.zeros(len(lines), bool)
    )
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


def _plain_columns(source: Source, header: _Header) -> tuple[Columns, Array] | None:
    """A table of nothing but plain numbers, as large ones are, goes through numpy's reader, which is much faster."""
    body, mark = _body(source, header).rstrip(), header.delimiter
    if (
        source.exact
        or source.settings.get("outcome")
        or not body
        or not {*header.roles} <= {*_NEEDED, "reward", "cost"}
    ):
        return None
    if mark != "," and "." not in body and f"{mark}0," in body:
        body = body.replace(",", ".")
    elif mark == ";" and "." in body and ";0." not in body:  # a point may separate thousands
        return None
    try:
        table = np.asarray_chkfinite(np.loadtxt(io.StringIO(body), delimiter=mark, comments=None, ndmin=2))
        columns = dict(zip(map(str, header.roles), table.T, strict=True))
    except ValueError:
        return None
    ids = np.stack([columns[role] for role in _NEEDED[:3]])
    if len(table) != body.count("\n") + 1 or abs(ids).max() > 2**52 or (ids != ids.round()).any():
        return None
    return columns | dict(zip(_NEEDED, ids.astype(np.int64), strict=False)), header.line + 1 + np.arange(len(table))


def _body(source: Source, header: _Header) -> str:
    return "".join(source.text.split("\n", header.line)[header.line :])


def _check(header: _Header) -> None:
    missing = [role for role in _NEEDED if role not in header.roles]
    if missing or ("reward" in header.roles) == ("cost" in header.roles):
        wanted = _COLUMNS[missing[0]].split()[0] if missing else "either reward or cost"
        usual = ",".join(_COLUMNS[role].split()[0] for role in (*_NEEDED, "reward"))
        raise ModelError(f"line {header.line}: the header needs a column for {wanted}, as in {usual}")
    if twice := [role for role in _COLUMNS if header.roles.count(role) > 1]:
        raise ModelError(f"line {header.line}: two columns give the {twice[0]}")


def _columns(source: Source, header: _Header) -> tuple[Columns, Array]:
    """The cells of each known column, and the line of each row."""
    rows, width = _reader(_body(source, header), header.delimiter), len(header.roles)
    used = max(i for i, role in enumerate(header.roles) if role) + 1
    first = header.roles.index("state")
    cells: list[str] = []
    lines: list[int] = []
    try:
        for row in rows:
            if len(row) != width or not row[first].strip():
                if not "".join(row).strip() or row[0].startswith("#"):
                    continue
                if len(row) < used or "".join(row[width:]).strip():
                    raise csv.Error(f"the row has {len(row)} cells, but the header has {width}")
                row = (row + [""] * width)[:width]
            cells += row
            lines.append(rows.line_num)
    except csv.Error as error:
        raise ModelError(f"line {header.line + rows.line_num}: {error}") from error
    if not lines:
        raise ModelError("there are no transitions below the header")
    columns = {role: cells[i::width] for i, role in enumerate(header.roles) if role}
    if (title := header.cells[header.roles.index("probability")]) in columns["probability"]:
        again = lines[columns["probability"].index(title)]
        raise ModelError(f"line {header.line + again}: the header comes again, so the file packs several models")
    return columns, np.array(lines) + header.line


def _one_outcome(columns: Columns, lines: Array, chosen: str | None) -> tuple[Columns, Array]:
    names, which = distinct([text.strip() for text in columns.get("outcome", ())])
    if chosen is None and len(names) > 1:
        raise ModelError(
            f"line {lines[which.astype(bool).argmax()]}: the file packs {len(names)} models, one for each idoutcome; "
            f"choose one, as in FILE:outcome={names[0]}"
        )
    if chosen is None:
        return columns, lines
    if chosen not in names:
        raise ModelError(f"no row has the idoutcome {chosen!r}")
    kept = np.flatnonzero(which == names.index(chosen))
    return {role: [cells[i] for i in kept] for role, cells in columns.items()}, lines[kept]


def _truth(text: str) -> bool:
    if (truth := TRUTH.get(text.strip().lower() or "no")) is None:
        raise InputError(f"{text[:40]!r} is not true or false")
    return truth


def encode(mdp: MDP, variables: Mapping[str, Any]) -> bytes:
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(_COLUMNS[role].split()[0] for role in (*_NEEDED, "cost" if mdp.costs else "reward"))
    writer.writerows(rows_of(mdp))
    return file.getvalue().encode()
