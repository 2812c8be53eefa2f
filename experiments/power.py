"""The power of a check: whether a slightly tighter bound falls, and whether each assumption is needed."""

from collections.abc import Sequence

from ..theory import Case, Statement, parse
from ..theory.language.application import apply
from ..theory.language.parser import parse_term
from ..theory.language.terms import Comparison
from ..theory.language.truth import judge
from . import verdicts
from .budgets import Budget
from .results import Dropped, Power, Result, statement_fields
from .searching import searched
from .statistics import test_means

TIGHT = 0.99
_INSTANCES = 20_000
_DRAWS = 100_000


def power_of(statement: Statement, result: Result, cases: Sequence[Case], seed: int) -> Power:
    dropped = [Dropped(text, _searched(rest, cases, seed)) for text, rest in _weakenings(statement)]
    return Power(_tighter(statement, result), dropped)


def _tighter(statement: Statement, result: Result) -> Result | None:
    """The bound at 99% of its size, which the tightest instance refutes if it is within 1% of the bound."""
    if result.tightest is None or result.tightest.ratio <= TIGHT:
        return None
    links = zip(statement.links, result.links or [result], strict=True)
    link = next(link for link, outcome in links if outcome.tightest == result.tightest)
    tighter = statement.claiming(Comparison(link.small, "<=", apply("*", parse_term(str(TIGHT)), link.large)))
    witness = result.tightest.witness
    if not judge(tighter, witness.instance(tighter)).failure:
        return None
    failure = verdicts.failure_of(tighter, witness)
    return Result(**statement_fields(tighter), verdict="refuted", instances=1, witness=witness, failure=failure)


def _weakenings(statement: Statement) -> list[tuple[str, Statement]]:
    """The statement without each of its assumptions in turn."""
    let, assume = dict(statement.let), statement.assume
    return [(text, parse(statement.text, assume[:i] + assume[i + 1 :], let)) for i, text in enumerate(assume)]


def _searched(statement: Statement, cases: Sequence[Case], seed: int) -> Result:
    if statement.is_random:
        return test_means(statement, cases, seed, _DRAWS)
    budget = Budget(seed, _INSTANCES / statement.cost, elastic=True)
    return verdicts.combined(statement, searched(statement, cases, budget), cases)
