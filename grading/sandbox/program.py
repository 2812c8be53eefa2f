"""A submitted function, as the grader calls it. Nothing that a child sends is trusted."""

import json
import math
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self

from .launching import Sandbox
from .watching import MAX_SCRATCH_BYTES, MAX_THREADS, Watchdog

MAX_REPLY_BYTES = 1_000_000
MAX_TEXT = 600
MAX_RESTARTS = 3  # while loading; one more start then runs only the statements that the function needs
MAX_STATEMENTS = 100_000
CALLS_OF_TIME = 12  # all calls together may take this many times the limit on one
DEMONSTRATION_SHARE = 0.1  # of the limit on a call, for all the statements that the function does not need
STARTING_SECONDS = 60


@dataclass(frozen=True)
class Limits:
    """Seconds for one call, and megabytes of address space."""

    seconds: float = 10
    memory: int = 1024


class Failure(Exception):
    """A call gave no answer. `kind` is "missing", "time", "stopped", or the name of the exception that it raised."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Program:
    """The function `name` of the file `entry`. Its child is started when needed, and again after it has died.

    `skipped` gathers the top-level statements that hung or killed a child. Programs of one submission share it.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        files: dict[str, str],
        entry: str,
        name: str,
        limits: Limits,
        skipped: list[str],
        parameters: Sequence[str] = (),
    ) -> None:
        self.sandbox, self.files, self.entry, self.name = sandbox, files, entry, name
        self.limits, self.skipped, self.parameters = limits, skipped, list(parameters)
        self.notes: list[str] = []
        self.absent = ""  # modules that are not installed, once a call may have failed for want of them
        self._watchdog: Watchdog | None = None
        self._resources = ExitStack()
        self._seconds_left = CALLS_OF_TIME * limits.seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __call__(self, arguments: Sequence[Any], share: float = 1) -> Any:
        """The answer as plain data. The call gets `share` times the usual time."""
        if self._seconds_left <= 0:
            raise Failure("time", f"It used up the {CALLS_OF_TIME * self.limits.seconds:g} s for all calls together.")
        watchdog = self._watchdog or self._load()
        before = watchdog.spent
        watchdog.allow(share * self.limits.seconds)
        try:
            reply = self._exchange(watchdog, list(arguments))
        finally:
            watchdog.allow(math.inf)
            self._seconds_left -= watchdog.spent - before
        if "answer" not in reply:
            self.absent = _text(reply.get("absent") or self.absent)
            raise Failure(_text(reply.get("error")), f"It raised {_text(reply.get('detail'))}")
        return reply["answer"]

    def _load(self) -> Watchdog:
        while True:
            watchdog = self._start()
            reply: dict[str, Any] = {}
            try:
                for report in self._loading(watchdog):
                    reply = report
            except Failure as failure:
                if "at" not in reply or len(self.skipped) > MAX_RESTARTS:
                    raise Failure("missing", f"{self.entry} could not be loaded. {failure}") from None
                self.skipped.append(_text(reply["at"]))
                continue
            notes = reply.get("notes")
            self.notes = [_text(note) for note in notes[:5]] if isinstance(notes, list) else []
            self.notes += [f"{place}: this statement hung or ended the program" for place in self.skipped]
            if not reply.get("loaded"):
                self.stop()
                raise Failure("missing", f"{self.entry} does not define {self.name}.")
            return watchdog

    def _loading(self, watchdog: Watchdog) -> Iterator[dict[str, Any]]:
        """The child's reports as it loads. Needed statements and demonstrations each draw on time of their own."""
        left = {True: self.limits.seconds, False: DEMONSTRATION_SHARE * self.limits.seconds}
        request = (self.files, self.entry, self.name, self.parameters, self.skipped, len(self.skipped) >= MAX_RESTARTS)
        essential = True
        for _ in range(MAX_STATEMENTS):
            before = watchdog.spent
            watchdog.allow(left[essential])
            yield (reply := self._exchange(watchdog, request))
            if "at" not in reply:
                return
            left[essential] -= watchdog.spent - before
            request, essential = None, bool(reply.get("essential"))
        self.stop()
        raise Failure("stopped", "It has too many statements.")

    def _start(self) -> Watchdog:
        backstop = math.ceil(2 * CALLS_OF_TIME * self.limits.seconds)
        child = self._resources.enter_context(self.sandbox.child(self.limits.memory * 2**20, backstop))
        self._watchdog = watchdog = self._resources.enter_context(Watchdog(child))
        watchdog.allow(STARTING_SECONDS)
        try:
            self._exchange(watchdog, None)
        except Failure as failure:  # no submitted code has run yet, so nobody may lose marks for it
            raise RuntimeError("the sandbox did not start") from failure
        return watchdog

    def _exchange(self, watchdog: Watchdog, request: Any) -> dict[str, Any]:
        child, line = watchdog.child, b""
        try:
            if request is not None:
                child.requests.write(pickle.dumps(request))
                child.requests.flush()
            line = child.replies.readline(MAX_REPLY_BYTES)
            # What a killed child had already sent does not count, or the next step would get the blame.
            if isinstance(reply := json.loads(line), dict) and not watchdog.offence:
                return reply
        except (OSError, ValueError, RecursionError):
            pass
        self.stop()
        if watchdog.offence == "time":
            raise Failure("time", f"It did not finish within {watchdog.allowed:.3g} s.")
        reasons = {
            "threads": f"It started more than {MAX_THREADS} threads.",
            "disk": f"It wrote too many files, or more than {MAX_SCRATCH_BYTES // 2**20} MB.",
            None: "Its answer is far too large or cannot be read." if line else "It ended the process or crashed it.",
        }
        raise Failure("stopped", reasons[watchdog.offence])

    def stop(self) -> None:
        """Ends the child. The next call loads the submission afresh."""
        self._watchdog = None
        self._resources.close()


def _text(value: Any) -> str:
    """A child's text, as one short line of printable characters."""
    return "".join(c if c.isprintable() else " " for c in (value[:MAX_TEXT] if isinstance(value, str) else "?"))
