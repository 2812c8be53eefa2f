"""Imports a submission forgivingly: a top-level statement that fails is passed over, and the rest still run."""

import builtins
import linecache
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from . import source
from .standins import DECORATIVE, StandIn

MAX_NOTES = 5


class Loader:
    """`announce` hears of each statement before it runs, so that one that hangs can be in `skipped` next time."""

    def __init__(self, root: Path, skipped: list[str], only_essentials: bool, announce: Callable[..., None]) -> None:
        self.root, self.skipped, self.only_essentials, self.announce = root, skipped, only_essentials, announce
        self.notes: list[str] = []
        self.absent: set[str] = set()
        self.guarded: dict[str, set[int]] = {}
        notebook = {name: StandIn(name) for name in ("display", "get_ipython")}
        self.builtins = vars(builtins) | notebook | {"__import__": self._import, "print": _print}

    def load(self, entry: str, wanted: str) -> ModuleType:
        path = self.root / entry
        folders = [path.parent, self.root, *sorted({file.parent for file in self.root.rglob("*.py")})]
        sys.path[:0] = dict.fromkeys(map(str, folders))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        module = sys.modules["submission"] = ModuleType("submission")
        module.__file__ = str(path)
        self._run(module, wanted)
        return module

    def find_spec(self, fullname: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """The submission's other files are loaded in the same way."""
        spec = PathFinder.find_spec(fullname, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and Path(spec.loader.path).is_relative_to(self.root):
            spec.loader.exec_module = self._run
        return spec

    def _run(self, module: ModuleType, wanted: str | None = None) -> None:
        filename = str(module.__file__)
        text = Path(filename).read_text("utf-8")
        steps, self.guarded[filename], called, errors = source.read(text, filename, wanted)
        for line, message in errors:
            self._note(f"{self._place(filename, line)}: SyntaxError: {message}")
        namespace = vars(module)
        namespace["__builtins__"] = self.builtins
        functions = {name: self.builtins.get(name) for name in called} | ({wanted: None} if wanted else {})
        for line, code, essential in steps:
            place = self._place(filename, line)
            if place in self.skipped or (self.only_essentials and not essential):
                continue
            self.announce(at=place, essential=essential)
            try:
                exec(code, namespace)
            except BaseException as error:
                if essential:
                    self._note(self.explain(error))
            functions |= {name: namespace[name] for name in functions if _does_work(namespace.get(name))}
        # A demonstration or an absent module may have taken a function's name, as in `sum = 0`.
        namespace |= {name: each for name, each in functions.items() if name in namespace and _does_work(each)}

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top = name.partition(".")[0]
        if top not in DECORATIVE:
            try:
                return _import_as_script(name, globals, fromlist, level)
            except ImportError:
                caller = sys._getframe(1)
                if top == "bellmark" or caller.f_lineno in self.guarded.get(caller.f_code.co_filename, ()):
                    raise
                self.absent.add(name)
        if fromlist == ("*",):
            globals.setdefault("np", np)  # a course's own module often brings it along
            if top == "pylab":
                globals |= {each: getattr(np, each) for each in np.__all__ if each not in ("max", "min", "bool")}
        return StandIn(name if fromlist else top)

    def explain(self, error: BaseException) -> str:
        """The error, with the last line of the submission that it passed through."""
        text = f"{type(error).__name__}: {str(error)[:300]}".removesuffix(": ").replace(str(self.root), ".")
        if absent := self.blamed(error):
            text += f" (not installed: {absent})"
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self.guarded]
        if not own:
            return text
        return f"{text}, at {self._place(own[-1].filename, own[-1].lineno or 1)}: {(own[-1].line or '')[:120]}"

    def blamed(self, error: BaseException) -> str:
        """The modules that are not installed, if the error is of a kind that their stand-ins cause."""
        is_typical = isinstance(error, NameError | TypeError | ValueError | ImportError)
        return ", ".join(sorted(self.absent)) if is_typical else ""

    def _place(self, filename: str, line: int) -> str:
        name = Path(filename).relative_to(self.root).as_posix()
        lines = linecache.getlines(filename) if name.lower().endswith(".ipynb") else []
        for number in range(min(line, len(lines)), 0, -1):
            if lines[number - 1].startswith(source.CELL_MARK):
                return f"{name}, cell {lines[number - 1].removeprefix(source.CELL_MARK).strip()}, line {line - number}"
        return f"{name}, line {line}"

    def _note(self, text: str) -> None:
        self.notes = [*self.notes, text][:MAX_NOTES]


def _does_work(function: Any) -> bool:
    return callable(function) and not isinstance(function, StandIn)


def _import_as_script(name: str, importer: Any, fromlist: Any, level: int) -> Any:
    """A file that is run outside its package finds the targets of its relative imports beside it."""
    if not level or importer.get("__package__"):
        return __import__(name, importer, None, fromlist, level)
    return __import__(name, fromlist=fromlist) if name else SimpleNamespace(**{n: __import__(n) for n in fromlist})


def _print(*values: Any, file: Any = None, **options: Any) -> None:
    """Output is thrown away, so no time is spent on formatting it."""
    if file not in (None, sys.__stdout__, sys.__stderr__):
        print(*values, file=file, **options)
