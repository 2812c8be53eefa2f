"""Whose file it is, from its name in a course site's download."""

import re
from typing import NamedTuple

from ..archives import is_archive

# Canvas: the student's name in lower case, LATE if so, their id, then the file's id and name, or a text entry.
_CANVAS = re.compile(
    r"(?:(?P<name>[\w-]*?)_)??(?P<late>LATE_|late_)?(?P<id>anon_[A-Za-z0-9]+|\d+)_"
    r"(?:\d+_(?P<file>.+)|(?:text|link)\.html)"
)
# Moodle: the full name, the participant's number and the plugin, as a folder or in front of the file's name.
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
_RESUBMITTED = re.compile(r"-\d+(?=\.\w+$)")  # Canvas renames a second helpers.py to helpers-1.py


class Owner(NamedTuple):
    """`parts` is the file's path within the student's submission."""

    student: str
    site_id: str | None
    late: bool
    parts: tuple[str, ...]


def moodle_owner(parts: tuple[str, ...]) -> Owner | None:
    for at, part in enumerate(parts):
        if found := _MOODLE.fullmatch(part):
            below = tuple(filter(None, (found["file"], *parts[at + 1 :])))
            return Owner(found["name"], found["id"], False, below or (part,))
    return None


def canvas_owner(parts: tuple[str, ...]) -> Owner | None:
    for at, part in enumerate(parts):
        if (at == len(parts) - 1 or is_archive(part)) and (found := _CANVAS.fullmatch(part)):
            below = (_RESUBMITTED.sub("", found["file"] or part), *parts[at + 1 :])
            return Owner(found["name"] or found["id"], found["id"], bool(found["late"]), below)
    return None
