"""The teacher's exported roster, and the same file with the grades filled in.

It may be Canvas's gradebook, Moodle's grading worksheet, or any table with a column of names.
"""

import csv
import html
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...mdp import InputError
from ..results import Marked, out_of, points_text
from ..submissions import Submission
from .spreadsheets import csv_bytes

MAX_FILE_BYTES = 50_000_000
_HEADER_WITHIN = 30  # rows
_NAMES = ("student", "fullname", "name")
_SURNAMES = ("lastname", "surname")
_LOGINS = ("sisloginid", "sisuserid", "emailaddress", "email", "username", "login", "idnumber", "studentid")
_DECORATION = re.compile(r"(?i)^\s*assignment: |\((\d+|real)\)\s*$")
_KNOWN = {*_NAMES, *_SURNAMES, *_LOGINS, "firstname", "id", "identifier", "section", "grade"}


def _plain(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum())


@dataclass(frozen=True)
class Person:
    row: int
    name: str
    site_id: str
    aliases: frozenset[str]


class Roster:
    """`column` is the title of the column for the grades. Without it, one is looked for under each of `titles`."""

    def __init__(self, path: Path, titles: Sequence[str], column: str | None = None) -> None:
        self.path = path
        self.delimiter, self.header, self.rows = _table(path)
        self.keys = list(map(_plain, self.header))
        self.site = "moodle" if "identifier" in self.keys else "canvas" if {"id", "section"} <= {*self.keys} else ""
        self.notes: list[str] = []
        self._has_strays = False  # submissions that match nobody, but may be somebody's
        self.column = self._grade_column([column] if column else ["Grade"] if self.site == "moodle" else titles)
        self.people = [person for row in range(len(self.rows)) if (person := self._person(row))]
        if not self.people:
            raise InputError(f"{path} lists no students")
        self.maximum = self._maximum()

    def _cell(self, row: int, *keys: str) -> str:
        return next((self.rows[row][self.keys.index(key)].strip() for key in keys if key in self.keys), "")

    def _grade_column(self, titles: Sequence[str]) -> int:
        """Canvas ends a title with the assignment's number, and Moodle's gradebook with the kind of grade."""
        bare = [_plain(_DECORATION.sub("", unicodedata.normalize("NFKC", title))) for title in self.header]
        for title in map(_plain, titles):
            found = [i for i, key in enumerate(self.keys) if key == title] or [
                i for i, k in enumerate(bare) if k == title
            ]
            if len(found) > 1:
                raise InputError(f"{self.path} has several columns {titles[0]!r}; give --column with its full title")
            if found:
                return found[0]
        if self.site == "moodle":
            raise InputError(f"{self.path} has no column {titles[0]!r}; name the one for the grades with --column")
        self.notes.append(f"The roster has no column {titles[0]!r}, so one is added. --column names another.")
        self.header.append(titles[0])
        self.rows = [[*row, ""] for row in self.rows]
        return len(self.header) - 1

    def _person(self, row: int) -> Person | None:
        name = self._cell(row, *_NAMES) or f"{self._cell(row, 'firstname')} {self._cell(row, *_SURNAMES)}".strip()
        site_id = re.sub(r"^\D*|\.0*$", "", self._cell(row, "identifier", "id"))
        logins = [self._cell(row, key) for key in _LOGINS]
        if self._is_points_row(row) or not (site_id or any(logins) or (name and not self.site)):
            return None
        words = re.split(r"\s*,\s*", name) if "," in name else name.rsplit(maxsplit=1)
        spellings = [name, "".join(reversed(words)), site_id, *logins, *(login.partition("@")[0] for login in logins)]
        label = name or next(filter(None, logins), self._cell(row, "identifier", "id"))
        return Person(row, label, site_id, frozenset(map(_plain, spellings)) - {""})

    def _is_points_row(self, row: int) -> bool:
        return "pointspossible" in map(_plain, self.rows[row])

    def _maximum(self) -> float | None:
        """What the assignment is worth on the site, if the file says."""
        stated = [self._cell(person.row, "maximumgrade") for person in self.people]
        stated += [row[self.column].strip() for at, row in enumerate(self.rows[:5]) if self._is_points_row(at)]
        text = next(filter(None, stated), "")
        if text and not re.fullmatch(r"(?i)\d+([.,]\d+)?(e\+?0?\d)?", text):
            raise InputError(f"{self.path}: the column {self.header[self.column]!r} is worth {text!r}, not a number")
        return float(text.replace(",", ".") or 0) or None

    def match(self, submissions: Sequence[Submission]) -> list[Submission | None]:
        """Each person's submission: by the number on the site, or else by a name that only they go by."""
        by_id = {person.site_id: person for person in self.people if self.site and person.site_id}
        uses = Counter(alias for person in self.people for alias in person.aliases)
        by_alias = {alias: person for person in self.people for alias in person.aliases if uses[alias] == 1}
        found: dict[Person, Submission] = {}
        for each in sorted(submissions, key=lambda each: (not each.files, not each.site_id)):
            person = by_id.get(each.site_id) if by_id and each.site_id else by_alias.get(_plain(each.student))
            if person and person not in found:
                found[person] = each
            else:
                self._has_strays |= bool(each.files) and not (by_id and each.site_id) and not person
                each.notes.append("It matches no row of the roster, or not one alone, and is not in the gradebook.")
        return [found.get(person) for person in self.people]

    def filled(self, marks: Sequence[Marked], whole_class: bool) -> bytes:
        """`marks` has an entry for each person. An excuse stays, and so does a grade where nothing was graded.

        A missing submission gets 0 only if the `whole_class` was graded, and no stray one may be theirs.
        """
        rows = [list(row) for row in self.rows]
        scale = self.maximum / marks[0].max_score if self.maximum and marks[0].max_score else 1
        for person, marked in zip(self.people, marks, strict=True):
            row = rows[person.row]
            before = row[self.column].strip().strip("-")
            may_be_elsewhere = marked.status == "missing" and (self._has_strays or not whole_class)
            if before.upper() == "EX" or (before and marked.status != "graded") or may_be_elsewhere:
                continue
            score = points_text(marked.score * scale)
            row[self.column] = score.replace(".", ",") if "," in self._cell(person.row, "maximumgrade") else score
            if "feedbackcomments" in self.keys and not self._cell(person.row, "feedbackcomments"):
                row[self.keys.index("feedbackcomments")] = _comment(marked)
        for at, row in enumerate(rows[:5]):
            if self._is_points_row(at) and not row[self.column].strip():
                row[self.column] = points_text(marks[0].max_score)
        return csv_bytes([self.header, *rows], self.delimiter)


def _comment(marked: Marked) -> str:
    """Moodle shows a comment as HTML."""
    return "".join(
        f"<p>{html.escape(each.name)}: {out_of(each)}</p>"
        + (f"<pre>{html.escape(each.feedback)}</pre>" if each.mistake else "")
        for each in marked.questions
    )


def _table(path: Path) -> tuple[str, list[str], list[list[str]]]:
    """The delimiter and the header are those that give the most known titles. Empty rows are dropped."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    try:
        lines = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="").readlines()
        known, start, delimiter = min(
            (-len(_KNOWN & {_plain(cell) for cell in line.split(mark)}), at, mark)
            for at, line in enumerate(lines[:_HEADER_WITHIN] or [""])
            for mark in [mark for mark in ",;\t" if mark in line] or [","]
        )
        rows = [row for row in csv.reader(lines[start:], delimiter=delimiter) if "".join(row).strip()]
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; export the roster as CSV in UTF-8") from error
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}") from error
    if not known:
        raise InputError(f"{path} has no header with a column such as Student, Full name, Identifier or Email")
    width = max(map(len, rows))
    header, *rows = ([*row, *[""] * (width - len(row))] for row in rows)
    return delimiter, header, rows
