"""Bellmark beside its peers on one model, with every answer checked."""

import math
import multiprocessing
import os
import signal
import statistics
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from contenders import TOLERANCE
from models import Model
from scipy import sparse
from threadpoolctl import threadpool_limits

from bellmark.mdp import MDP, numbers
from bellmark.solvers import solve

TIME_LIMIT = 10  # seconds for the first run
_TIME_TO_REPEAT = 0.4

Contender = Callable[[Model], Any]


class Outcome(NamedTuple):
    """`seconds` is infinite, and `correct` false, past the time limit."""

    seconds: float
    correct: bool


def race(model: Model, contenders: dict[str, Contender], one_core: bool) -> dict[str, Outcome]:
    is_correct = _exact_judge(model) if model.R.dtype == object else _float_judge(model)
    runs = {name: _timed(contender, model, one_core) for name, contender in contenders.items()}
    return {name: Outcome(time, bool(found) and all(map(is_correct, found))) for name, (time, found) in runs.items()}


def _float_judge(model: Model) -> Callable[[Any], bool]:
    """The reference comes from Bellmark, but is trusted only for its Bellman residual in extended precision."""
    P, R, gamma = model
    reference = solve(MDP(*model), tol=1e-12).values.astype(np.longdouble)
    expected = (P @ reference).reshape(R.shape) if sparse.issparse(P) else np.einsum("...sat,...t->...sa", P, reference)
    doubt = abs((R + gamma * expected).max(axis=-1) - reference).max() / (1 - gamma)
    assert doubt < TOLERANCE / 100, "the reference is not accurate enough"
    return lambda values: bool(abs(values - reference).max() <= TOLERANCE + doubt)


def _exact_judge(model: Model) -> Callable[[Any], bool]:
    P, R, gamma = map(numbers.exact, model)

    def solves_bellman_equation(values: Any) -> bool:
        v = numbers.exact(values)
        scale = math.lcm(*(int(x.q) for x in v))  # whole numbers are much quicker to add up
        return bool(np.all((scale * R + gamma * (P @ (scale * v))).max(axis=-1) == scale * v))

    return solves_bellman_equation


def _timed(contender: Contender, model: Model, one_core: bool) -> tuple[float, list[Any]]:
    """The median time after a first run, and each different answer. A process of its own keeps idle threads away."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_repeat, args=(contender, model, one_core, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        process.join()
        if process.exitcode not in (-signal.SIGALRM, -signal.SIGPROF):
            raise
        return math.inf, []


def _repeat(contender: Contender, model: Model, one_core: bool, sender: Connection) -> None:
    clock, timer = (time.process_time, signal.ITIMER_PROF) if one_core else (time.perf_counter, signal.ITIMER_REAL)
    if one_core:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        threadpool_limits(1)
    signal.setitimer(timer, TIME_LIMIT)
    answers = [np.array(contender(model))]
    signal.setitimer(timer, 0)
    times: list[float] = []
    while sum(times) < _TIME_TO_REPEAT or (len(times) < 3 and sum(times) < 2):
        start = clock()
        values = contender(model)
        times.append(clock() - start)
        if not np.array_equal(values, answers[-1]):
            answers.append(np.array(values))
    sender.send((statistics.median(times), answers))
