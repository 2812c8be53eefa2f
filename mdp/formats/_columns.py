"""The columns of a CSV file, found by their names, with the numbers converted."""

import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import ModelError
from ..numbers import Array
from ._cells import distinct, reals, whole_number
from ._source import Source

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
_AMOUNTS = ("probability", "reward", "cost", "discount")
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


def columns_of(source: Source) -> tuple[Columns, Array]:
    """With the line of each row."""
    _check(header := _header(source))
    return _plain_columns(source, header) or _spelt_columns(source, header)


def has_header(source: Source) -> bool:
    return set(_NEEDED) <= set(_header(source).roles)


def usual_header(costs: bool = False) -> list[str]:
    return [_COLUMNS[role].split()[0] for role in (*_NEEDED, "cost" if costs else "reward")]


def _plain_columns(source: Source, header: _Header) -> tuple[Columns, Array] | None:
    """A table with nothing odd in it, as large ones are, goes through numpy's reader, which is much faster."""
    body, mark = _body(source, header).rstrip(), header.delimiter
    if source.exact or "outcome" in header.roles or "outcome" in source.settings or "#" in body or ' "' in body:
        return None
    first = dict(zip(header.roles, body[: body.find("\n")].split(mark), strict=False))
    counted = [role for roles in (("state", "successor"), ("action",)) if _are_whole(first, roles) for role in roles]
    if mark != "," and len(counted) == 3 and "." not in body and f"{mark}0," in body:
        body = body.replace(",", ".")
    elif not body or (mark == ";" and "." in body and ";0." not in body):  # a point may separate thousands
        return None
    numeric, rows = {*counted, *_AMOUNTS} & {*header.roles}, body.split("\n")
    kinds = [(role or str(i), float if role in numeric else object) for i, role in enumerate(header.roles)]
    try:
        table = np.loadtxt(rows, kinds, delimiter=mark, comments=None, quotechar='"', ndmin=1)
        columns = {role: np.asarray_chkfinite(table[role]) for role in numeric}
    except ValueError:
        return None
    if len(table) != len(rows) or any(
        ((columns[role] % 1 != 0) | (abs(columns[role]) > 2**52)).any() for role in counted
    ):
        return None
    columns |= {role: table[role].tolist() for role in header.roles if role and role not in numeric}
    return columns | {role: columns[role].astype(np.int64) for role in counted}, header.line + 1 + np.arange(len(rows))


def _are_whole(row: dict[str | None, str], roles: tuple[str, ...]) -> bool:
    return all(whole_number(row.get(role, "")) is not None for role in roles)


def _spelt_columns(source: Source, header: _Header) -> tuple[Columns, Array]:
    columns, lines = _one_outcome(*_texts(source, header), source.settings.get("outcome"))
    amounts = [role for role in _AMOUNTS if role in columns]
    found = reals([columns[role] for role in amounts], lines, source.exact, header.delimiter != ";")
    return columns | dict(zip(amounts, found, strict=True)), lines


def _body(source: Source, header: _Header) -> str:
    return "".join(source.text.split("\n", header.line)[header.line :])


def _check(header: _Header) -> None:
    missing = [role for role in _NEEDED if role not in header.roles]
    if missing or ("reward" in header.roles) == ("cost" in header.roles):
        wanted = _COLUMNS[missing[0]].split()[0] if missing else "either reward or cost"
        usual = ",".join(usual_header())
        raise ModelError(f"line {header.line}: the header needs a column for {wanted}, as in {usual}")
    if twice := [role for role in _COLUMNS if header.roles.count(role) > 1]:
        raise ModelError(f"line {header.line}: two columns give the {twice[0]}")


def _texts(source: Source, header: _Header) -> tuple[Columns, Array]:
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
