"""Writes into a folder without destroying what a person has changed or put there."""

import hashlib
import json
from collections.abc import Container, Iterable, Iterator
from itertools import chain, count
from pathlib import Path

RECORD = ".bellmark-files.json"


def save(folder: Path, files: Iterable[tuple[str, bytes]], sources: Container[str] = ()) -> dict[str, Path]:
    """Where each file went. A record of checksums tells our own untouched files, which alone are replaced.

    Beside a changed `grades.csv`, the new one is `grades.new.csv`. `sources` are there to be edited, so they stay
    out of the record, and are never replaced.
    """
    folder.mkdir(parents=True, exist_ok=True)
    earlier, record, places = _read_record(folder), {}, {}
    try:
        for name, content in files:
            choices = chain([folder / name], spare_names(folder / name, "new"))
            path = next(each for each in choices if _is_free(folder, each, content, earlier))
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
            places[name] = path
            if name not in sources:
                record[path.relative_to(folder).as_posix()] = _checksum(content)
    finally:
        (folder / RECORD).write_text(json.dumps({"format": 1, "files": earlier | record}, indent=0), encoding="utf-8")
    return places


def diversions(places: dict[str, Path]) -> list[str]:
    """A message for each file that had to go under another name."""
    return [
        f"{path.with_name(Path(name).name)} has your changes and is kept; the new version is {path.name}."
        for name, path in places.items()
        if path.name != Path(name).name
    ]


def spare_names(path: Path, label: str) -> Iterator[Path]:
    """`grades.new.csv`, `grades.new2.csv` and so on."""
    return (path.with_suffix(f".{label}{number if number > 1 else ''}{path.suffix}") for number in count(1))


def _is_free(folder: Path, path: Path, content: bytes, earlier: dict[str, str]) -> bool:
    if path.is_symlink() or path.is_dir():
        return False
    name = path.relative_to(folder).as_posix()
    return not path.exists() or _is_untouched(folder, name, earlier) or path.read_bytes() == content


def _is_untouched(folder: Path, name: str, earlier: dict[str, str]) -> bool:
    return (folder / name).is_file() and earlier.get(name) == _checksum((folder / name).read_bytes())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    """Without a readable record, every file counts as somebody's own."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}
