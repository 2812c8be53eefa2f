"""Steps a second of the learners on one core, against a plain Python loop over lists, and their peak memory.

python benchmarks/learning.py [--steps 10000000] [--model dirichlet:states=10,actions=4]
"""

import argparse
import random
import time
import tracemalloc
from bisect import bisect
from collections.abc import Callable
from functools import partial

import numpy as np

from bellmark.mdp import MDP, load
from bellmark.solvers import monte_carlo, q_learning, sarsa, td

LEARNERS = {
    "Q-learning": q_learning,
    "with ε = 0.1": partial(q_learning, epsilon=0.1),
    "TD(0)": td,
    "SARSA": sarsa,
    "TD(0.8)": partial(td, decay=0.8),
    "Monte Carlo": monte_carlo,
}


def plain_q_learning(mdp: MDP, steps: int) -> list[list[float]]:
    """The same algorithm as the solver's default, as fast as plain Python makes it."""
    rows, R, gamma = np.cumsum(mdp.to_dense().P, axis=-1)[..., :-1].tolist(), mdp.R.tolist(), float(mdp.gamma)
    q, visits = np.zeros(mdp.R.shape).tolist(), np.zeros(mdp.R.shape, dtype=int).tolist()
    uniform, actions, state = random.Random(0).random, mdp.actions, 0
    for _ in range(steps):
        action = int(uniform() * actions)
        after = bisect(rows[state][action], uniform())
        visits[state][action] += 1
        q[state][action] += (R[state][action] + gamma * max(q[after]) - q[state][action]) / visits[state][action] ** 0.7
        state = after
    return q


def rate(learner: Callable[[MDP, int], object], mdp: MDP, steps: int) -> float:
    """The best of three, in processor time."""
    times = []
    for _ in range(3):
        began = time.process_time()
        learner(mdp, steps)
        times.append(time.process_time() - began)
    return steps / min(times)


def peak_megabytes(mdp: MDP, steps: int) -> float:
    tracemalloc.start()
    q_learning(mdp, steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10**7)
    parser.add_argument("--model", default="dirichlet:states=10,actions=4")
    arguments = parser.parse_args()
    mdp = load(arguments.model)
    baseline = rate(plain_q_learning, mdp, 500_000)
    print(f"{'plain Python':14}{baseline / 1e6:6.1f} million steps a second")
    for name, learner in LEARNERS.items():
        speed = rate(learner, mdp, arguments.steps)
        print(f"{name:14}{speed / 1e6:6.1f} million steps a second, {speed / baseline:.0f} times plain Python")
    for steps in (10**5, 10**7, 10**8):
        print(f"peak memory of {steps:>11,} steps: {peak_megabytes(mdp, steps):.1f} MB")


if __name__ == "__main__":
    main()
