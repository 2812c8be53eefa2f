"""Lists the files of a folder or an archive. Nothing is unpacked to disk, so an archive cannot write anywhere."""

import gzip
import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from ..mdp import InputError

MAX_FILE_BYTES = 50 * 2**20  # notebooks carry their pictures
MAX_TOTAL_BYTES = 4 * 2**30
MAX_INNER_BYTES = 200 * 2**20  # for one student's archive
MAX_ENTRIES = 200_000
MAX_NESTING = 2  # archives within the download

CODE_SUFFIXES = (".py", ".ipynb", ".py.txt", ".ipynb.txt", ".ipynb.json")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
_OTHER_ARCHIVES = (".rar", ".7z", ".gz", ".bz2", ".xz")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "site-packages", "node_modules", "venv"}
_BAD_ARCHIVE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, ValueError)

Parts = tuple[str, ...]


class Entry(NamedTuple):
    """`data` is read only for code. `problem` says why a file that may hold code could not be read."""

    parts: Parts
    data: bytes | None = None
    problem: str = ""
    is_folder: bool = False


@dataclass
class _Budget:
    size: int
    entries: int = MAX_ENTRIES

    def spend(self, size: int = 0, entries: int = 0) -> None:
        self.size, self.entries = self.size - size, self.entries - entries
        if self.size < 0 or self.entries < 0:
            raise InputError("it holds too many files, or too much once unpacked")


def entries_of(path: Path, excluded: set[Path]) -> Iterator[Entry]:
    budget = _Budget(MAX_TOTAL_BYTES)
    try:
        if path.is_dir():
            yield from _folder(path, (), excluded, budget)
        elif is_archive(path.name):
            with path.open("rb") as stream:
                yield from _archive(path.name, stream, (), budget, 0)
        else:
            yield from _file((path.name,), path.stat().st_size, lambda: path.open("rb"), budget, 0)
    except _BAD_ARCHIVE as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def _is_clutter(parts: Parts) -> bool:
    return any(part.lower() in _CLUTTER or part.startswith(".") for part in parts)


def _folder(folder: Path, above: Parts, excluded: set[Path], budget: _Budget) -> Iterator[Entry]:
    for path in sorted(folder.iterdir()):
        parts = (*above, os.fsencode(path.name).decode(errors="replace"))
        if _is_clutter(parts) or path.resolve() in excluded:
            continue
        budget.spend(entries=1)
        if path.is_symlink() or not (path.is_dir() or path.is_file()) or not os.access(path, os.R_OK):
            yield Entry(parts, problem="it is a link, a special file or one that may not be read")
        elif path.is_dir():
            yield Entry(parts, is_folder=True)
            yield from _folder(path, parts, excluded, budget)
        else:
            yield from _file(parts, path.stat().st_size, lambda path=path: path.open("rb"), budget, 0)


def _archive(name: str, stream: IO[bytes], above: Parts, budget: _Budget, depth: int) -> Iterator[Entry]:
    if name.lower().endswith(".zip"):
        return _zip(stream, above, budget, depth)
    return _tar(_unpacked(stream, budget), above, budget, depth)


def _parts(path: str) -> Parts:
    """A member's path, with no way up or to the root. It is empty for clutter."""
    parts = tuple(part for part in path.replace("\\", "/").split("/") if part.strip("."))
    return () if _is_clutter(parts) else parts


def _unpacked(stream: IO[bytes], budget: _Budget) -> IO[bytes]:
    """A tar has no index by which to check its size, so it is unpacked first, and no further than the budget allows.

    Browsers unpack some and keep the name, which is why the content decides.
    """
    is_packed = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    if not is_packed:
        return stream
    unpacked = io.BytesIO()
    with gzip.open(stream) as packed:
        while piece := packed.read(2**20):
            budget.spend(unpacked.write(piece))
    unpacked.seek(0)
    return unpacked


def _tar(stream: IO[bytes], above: Parts, budget: _Budget, depth: int) -> Iterator[Entry]:
    with tarfile.open(fileobj=stream, mode="r:", errors="replace") as archive:
        for member in archive:
            budget.spend(entries=1)
            if not (parts := _parts(member.name)):
                continue
            if member.isfile() and (content := archive.extractfile(member)):
                yield from _file(above + parts, member.size, lambda content=content: content, budget, depth)
            else:
                yield Entry(above + parts, None, "" if member.isdir() else "it is a link", member.isdir())


def _zip(stream: IO[bytes], above: Parts, budget: _Budget, depth: int) -> Iterator[Entry]:
    with zipfile.ZipFile(stream) as archive:
        budget.spend(entries=len(archive.infolist()))
        for member in archive.infolist():
            if not (parts := _parts(member.filename)):
                continue
            if member.is_dir():
                yield Entry(above + parts, is_folder=True)
            elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python unpacks the other methods with no bound on memory.
                yield Entry(above + parts, problem="it is packed by an unusual method")
            else:
                yield from _file(above + parts, member.file_size, lambda m=member: archive.open(m), budget, depth)


def _file(parts: Parts, size: int, opened: Callable[[], IO[bytes]], budget: _Budget, depth: int) -> Iterator[Entry]:
    name = parts[-1].lower()
    if not name.endswith(CODE_SUFFIXES + ARCHIVE_SUFFIXES):
        is_closed = name.endswith(_OTHER_ARCHIVES)
        yield Entry(parts, problem="only .zip, .tar and .tar.gz can be opened" if is_closed else "")
        return
    if size > MAX_FILE_BYTES:
        yield Entry(parts, problem=f"it is larger than {MAX_FILE_BYTES // 2**20} MB")
        return
    budget.spend(size)
    try:
        with opened() as stream:
            data = stream.read(size)
        if not is_archive(name):
            yield Entry(parts, data)
        elif depth >= MAX_NESTING:
            yield Entry(parts, problem="it lies inside too many archives")
        else:
            # A student's archive has a budget of its own, so that it cannot use up that of the class.
            own = budget if depth else _Budget(MAX_INNER_BYTES)
            inner = list(_archive(name, io.BytesIO(data), parts, own, depth + 1))
            yield from inner or [Entry(parts, problem="it is empty")]
    except (*_BAD_ARCHIVE, OSError) as error:
        yield Entry(parts, problem=str(error).removeprefix("File ")[:200] or "it is damaged")
