"""Marks one submission: each question in a child of its own, with the judging done here."""

import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..mdp import InputError
from .assignments import Assignment, Question
from .assignments.exercise import Check, Exercise, Judge, Malformed, Trial, Undecided, Wrong
from .assignments.judges import separated
from .results import PARTLY_WRONG, Example, Marked, Marks
from .sandbox import Failure, Program, Sandbox
from .submissions import Submission
from .wording import call_text, feedback_text

MAX_CANDIDATES = 4  # files that define the same function
MAX_SHRINKS = 300
_SHRINKING_SHARE = 0.1  # of the time for a call
_FATAL = ("missing", "time", "stopped")
_MISTAKES = {
    "missing": "not found",
    "time": "does not finish",
    "stopped": "ends the program or passes a limit",
    "malformed": "returns the wrong kind of answer",
    "undecided": "could not be judged",
    "NotImplementedError": "not attempted",
}
_FROM_THE_SANDBOX = ("raises PermissionError", "raises FileNotFoundError", "raises MemoryError")
_REMEMBERS = (
    "As the first call, this one is right. It goes wrong after other calls, so look for something that is kept "
    "between them, such as a global variable or a default argument."
)


class Fault(NamedTuple):
    """`kind` is that of a `Failure`, or else "wrong", "malformed" or "undecided"."""

    kind: str
    message: str


class Finding(NamedTuple):
    check: Check
    trial: Trial
    output: int
    fault: Fault


@dataclass(frozen=True)
class Paper:
    """A question with its trials, made ready once for many submissions."""

    question: Question
    exercise: Exercise
    trials: list[tuple[Check, list[Trial]]]

    @classmethod
    def of(cls, assignment: Assignment, question: Question, checks: list[Check]) -> "Paper":
        exercise = assignment.exercise(question)
        return cls(question, exercise, [(check, list(map(exercise.trial, check.cases))) for check in checks])


def mark(sandbox: Sandbox, assignment: Assignment, papers: list[Paper], submission: Submission) -> Marked:
    files, skipped, notes = assignment.provided | submission.files, {}, list(submission.notes)

    def attempts(paper: Paper, entries: list[str]) -> Iterator[tuple[Marks, str]]:
        """The marks of each file, with the modules that it lacked."""
        for entry in entries:
            name, hung = paper.question.name, skipped.setdefault(entry, [])
            with Program(sandbox, files, entry, name, assignment.limits, hung, paper.exercise.parameters) as program:
                yield (marks := _marks(paper, program)), program.absent
            if marks.score == marks.max_score:
                return

    questions, asked = [], [question.name for question in assignment.questions]
    for paper in papers:
        name = paper.question.name
        rivals, reason = submission.candidates(name), submission.problem or f"No file defines {name}."
        nothing = Marks(name, 0, paper.question.points, reason, _MISTAKES["missing"]), ""
        tried = rivals[:MAX_CANDIDATES]
        marks, absent = max(attempts(paper, tried), key=lambda attempt: attempt[0].score, default=nothing)
        questions.append(marks)
        if len(rivals) > 1:
            notes.append(f"{len(rivals)} files answer {name}. As one student's, the best counts of {', '.join(tried)}.")
        notes += _doubts(marks, submission, asked, absent)
    score = round(sum(marks.score for marks in questions), 6)
    status = "graded" if submission.files else "unreadable" if submission.handed_in else "missing"
    notes += [submission.problem] if submission.problem else []
    return Marked(
        submission.student, score, assignment.max_score, questions, status, submission.site_id, submission.late, notes
    )


def _doubts(marks: Marks, submission: Submission, asked: list[str], absent: str) -> Iterator[str]:
    """Why the teacher should look at a loss of marks: its cause may lie outside the mathematics."""
    name = marks.name
    if marks.mistake == _MISTAKES["undecided"]:
        yield f"{name} could not be judged, and needs a mark from the teacher."
    elif marks.mistake == _MISTAKES["missing"] and (other := submission.misspelling(name, asked)):
        yield f"{name} was not found, but there is a {other}."
    elif marks.mistake == _MISTAKES["missing"] and submission.candidates(name):
        yield f"{name} is mentioned, but could not be loaded in Python {sysconfig.get_python_version()}."
    elif marks.mistake and absent:
        yield f"{name} may have failed only because the grader does not have {absent}."
    elif marks.mistake in _FROM_THE_SANDBOX:
        yield f"{name} {marks.mistake}, which may be the sandbox's doing."


def _marks(paper: Paper, program: Program) -> Marks:
    question, findings = paper.question, list(_findings(paper, program))
    if not findings:
        return Marks(question.name, question.points, question.points, "Correct on every check.")
    shares = len(paper.trials) * len(paper.exercise.outputs)
    score = int(100 * question.points * (shares - len(findings)) / shares + 1e-9) / 100
    first = next((each for each in findings if each.fault.kind not in _FATAL), findings[0])
    smallest = _shrunk(paper.exercise, program, first)
    failed = list({finding.check.title: finding.check for finding in findings if finding.fault.message}.values())
    example = None
    if paper.exercise.parameters and first.fault.kind not in ("missing", "NotImplementedError"):
        example = Example.of(call_text(question.name, smallest.trial.arguments), smallest.trial.case)
    broken = {finding.output for finding in findings if finding.fault.kind in ("wrong", "undecided")}
    others = {finding.fault.message for finding in findings if finding.fault.kind in _FATAL} - {first.fault.message, ""}
    remarks = [f"On another case: {message}" for message in sorted(others)]
    if example and smallest.fault.kind == "wrong" and _is_right_when_fresh(paper.exercise, program, smallest):
        remarks.insert(0, _REMEMBERS)
    feedback = feedback_text(
        properties=[paper.exercise.outputs[output].property for output in sorted(broken)],
        failed=failed if example and score else [],
        checks=len(paper.trials),
        example=example,
        outcome=smallest.fault.message,
        remarks=remarks + program.notes,
    )
    mistake = _mistake(first, everywhere=len(failed) == len(paper.trials))
    return Marks(question.name, score, question.points, feedback, mistake, [check.title for check in failed], example)


def _mistake(finding: Finding, everywhere: bool) -> str:
    if finding.fault.kind == "wrong":
        return "wrong on every check" if everywhere else PARTLY_WRONG
    return _MISTAKES.get(finding.fault.kind, f"raises {finding.fault.kind[:40]}")


def _findings(paper: Paper, program: Program) -> Iterator[Finding]:
    """The first fault of each output in each check.

    A function that never returns is not waited for again. One that has shown some merit gets a second chance.
    """
    outputs, patience, earned = len(paper.exercise.outputs), 2, False
    for check, trials in paper.trials:
        found: dict[int, Finding] = {}
        for trial in trials:
            if len(found) == outputs:
                break
            faults = _faults(paper.exercise, program, trial) if patience > 0 else [Fault("time", "")] * outputs
            found = {i: Finding(check, trial, i, fault) for i, fault in enumerate(faults) if fault} | found
            earned |= None in faults
            if faults[0] and faults[0].kind in ("time", "missing"):
                patience -= 1 if earned else 2
        yield from (found[output] for output in sorted(found))


def _faults(exercise: Exercise, program: Program, trial: Trial, share: float = 1) -> list[Fault | None]:
    names = [output.name for output in exercise.outputs]
    try:
        parts = separated(program(list(trial.arguments.values()), share * trial.effort), names)
    except (Failure, Wrong) as error:
        return [_fault(error)] * len(names)
    faults = list(map(_judged, trial.judges, parts))
    if len(parts) > 1 and all(faults) and not any(map(_judged, trial.judges, parts[::-1])):
        swapped = Fault("malformed", f"The answers are right, but their order should be ({', '.join(names)}).")
        return [swapped] * len(names)
    return faults


def _judged(judge: Judge, answer: Any) -> Fault | None:
    try:
        with np.errstate(all="ignore"):
            return judge(answer)
    except Wrong as error:
        return _fault(error)


def _is_right_when_fresh(exercise: Exercise, program: Program, finding: Finding) -> bool:
    program.stop()
    return not _faults(exercise, program, finding.trial)[finding.output]


def _fault(error: Failure | Wrong) -> Fault:
    kinds: dict[type, str] = {Malformed: "malformed", Undecided: "undecided", Wrong: "wrong"}
    return Fault(error.kind if isinstance(error, Failure) else kinds[type(error)], str(error))


def _shrunk(exercise: Exercise, program: Program, finding: Finding) -> Finding:
    """Moves to a simpler case for as long as one shows the same kind of fault. No mark depends on this."""
    if finding.fault.kind in (*_FATAL, "MemoryError", "NotImplementedError"):
        return finding
    candidates = iter(exercise.simpler(finding.trial.case))
    for _ in range(MAX_SHRINKS):
        if (case := next(candidates, None)) is None:
            break
        try:
            trial = exercise.trial(case)
        except InputError:  # the answer is undefined there
            continue
        fault = _faults(exercise, program, trial, _SHRINKING_SHARE)[finding.output]
        if fault and fault.kind in _FATAL:
            break
        if fault and fault.kind == finding.fault.kind:
            finding, candidates = finding._replace(trial=trial, fault=fault), iter(exercise.simpler(case))
    return finding
