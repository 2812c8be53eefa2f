"""The files that a grading leaves for the teacher, and what an earlier grading left in their place."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from shutil import copyfile
from typing import NamedTuple

from ..reports.formulas import counted
from .pages import feedback_document, rendered, summary_document
from .results import Grades
from .saving import spare_names
from .sites.spreadsheets import csv_bytes, points_text

_GRADES, _RESULTS = "grades.csv", "results.json"


def output_files(grades: Grades) -> Iterator[tuple[str, bytes]]:
    yield _GRADES, csv_bytes(_rows(grades))
    yield _RESULTS, json.dumps(grades.to_json(), indent=1).encode()
    yield "summary.html", rendered(summary_document(grades))
    taken: set[str] = set()
    for marked in grades.submissions:
        stem = re.sub(r"[^\w-]+", "_", marked.student).strip("_")[:50] or "student"
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        yield f"feedback/{stem}.html", rendered(feedback_document(grades.title, marked))


def _rows(grades: Grades) -> Iterator[list[str]]:
    names = [each.name for each in grades.submissions[0].questions]
    yield ["student", "id", "score", "max_score", *names, "status", "late", "notes"]
    for marked in grades.submissions:
        scores = map(points_text, (marked.score, marked.max_score, *(each.score for each in marked.questions)))
        late = "late" if marked.late else ""
        yield [marked.student, marked.site_id or "", *scores, marked.status, late, " ".join(marked.notes)]


class Earlier(NamedTuple):
    """The grading that is already in a folder: its seed, and the students whom it graded and this one does not."""

    seed: int
    left_out: list[str]

    @classmethod
    def of(cls, folder: Path, grades: Grades) -> "Earlier":
        now = {each.site_id or each.student for each in grades.submissions if each.status != "missing"}
        try:
            saved = json.loads((folder / _RESULTS).read_bytes())
            graded = (each for each in saved["submissions"] if each["status"] == "graded")
            return cls(
                saved["seed"], [each["student"] for each in graded if (each["site_id"] or each["student"]) not in now]
            )
        except (OSError, ValueError, KeyError, TypeError):
            return cls(grades.seed, [])


def keep_earlier(folder: Path, earlier: Earlier, seed: int) -> list[str]:
    """Copies a gradebook whose marks would be lost. Returns what the teacher should know about this regrade."""
    notes = []
    if earlier.seed != seed:
        notes.append(f"The last grading in this folder had --seed {earlier.seed}, and so met other instances.")
    if earlier.left_out and (folder / _GRADES).is_file():
        copy = next(place for place in spare_names(folder / _GRADES, "old") if not os.path.lexists(place))
        copyfile(folder / _GRADES, copy)
        who = f"{counted(len(earlier.left_out), 'student')} of the last one, such as {earlier.left_out[0]}"
        notes.append(
            f"This grading leaves out {who}. Their marks are kept in {copy.name}. "
            "For one gradebook, grade all the submissions together."
        )
    return notes
