"""The discounted solvers beside their peers, as the tables of docs/performance.md. `make bench` runs this.

    python benchmarks/planning [NAME ...] [--seed 0] [--one-core]

The exit status is 1 if one of Bellmark's answers is wrong.
"""

import argparse
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import contenders
import models
import numpy as np
import processes
from numpy.random import Generator
from race import TIME_LIMIT, Contender, race


class Workload(NamedTuple):
    name: str
    title: str
    draw: Callable[[Generator], models.Model]
    peers: dict[str, Contender]
    target: int | None = None


def _quantecon(*depths: int) -> dict[str, Contender]:
    return {f"QuantEcon MPI, k = {k}": partial(contenders.quantecon, method="mpi", k=k) for k in depths}


BATCH_PEERS = {"numpy PI, batched": contenders.numpy_policy_iteration, "mdpsolver": contenders.mdpsolver_on_each}
DENSE_PEERS = _quantecon(2, 3, 5, 20) | {"QuantEcon PI": partial(contenders.quantecon, method="pi")}


def _batch(count: int, states: int, actions: int) -> Workload:
    draw = partial(models.family, "dirichlet", batch=count, states=states, actions=actions, gamma=0.95)
    return Workload("batch", f"{count:,} models of {states} states × {actions} actions", draw, BATCH_PEERS, 4)


def _dense(states: int, actions: int) -> Workload:
    draw = partial(models.family, "dirichlet", states=states, actions=actions, gamma=0.99)
    return Workload("dense", f"dense, {states:,} states × {actions} actions", draw, DENSE_PEERS, 2)


def _garnet(states: int, actions: int, branching: int) -> Workload:
    draw = partial(models.family, "garnet", states=states, actions=actions, branching=branching, gamma=0.99)
    title = f"Garnet, {states:,} states × {actions} actions × {branching} successors"
    return Workload("garnet", title, draw, _quantecon(3, 5, 10, 20), 2)


def _grid(side: int, anywhere: bool) -> Workload:
    title = f"slippery grid, {side * side:,} states" + ", shuffled, goal anywhere" * anywhere
    draw = partial(models.grid, side=side, anywhere=anywhere)
    return Workload("grid", title, draw, {"Storm, sound": contenders.storm_sound}, 4)


def _exact(states: int) -> Workload:
    draw = partial(models.in_fractions, states=states)
    return Workload("exact", f"exact, {states} states", draw, {"Storm, exact": contenders.storm_exact}, 10)


def workloads(rng: Generator) -> Iterator[Workload]:
    """Each kind at its standard size, and at a size that the seed draws."""

    def near(size: int) -> int:
        return round(size * 2 ** rng.uniform(-0.6, 0.6))

    yield from (_batch(10_000, 10, 4), _batch(near(10_000), near(10), near(4)))
    yield from (dense := _dense(1_000, 10), _dense(near(1_000), near(10)))
    yield from (_garnet(100_000, 4, 5), _garnet(near(100_000), near(4), near(5)))
    yield from (_grid(300, anywhere=False), _grid(300, anywhere=True), _grid(near(260), anywhere=True))
    yield from (_exact(50), _exact(200))
    title = f"{dense.title}, rewards by state alone"
    yield Workload("unfavourable", title, lambda rng: models.rewards_by_state(dense.draw(rng)), DENSE_PEERS)
    yield from (_dense(*size)._replace(name="unfavourable", target=None) for size in ((400, 3), (200, 5), (10, 4)))


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def races(chosen: list[Workload], rng: Generator, one_core: bool) -> Iterator[tuple[str, ...]]:
    yield "workload", "Bellmark", "best peer", "its time", "ratio", "target"
    for workload in chosen:
        peers = race(workload.draw(rng), {"Bellmark": contenders.bellmark} | workload.peers, one_core)
        if not (ours := peers.pop("Bellmark")).correct:
            sys.exit(f"Bellmark's answer is wrong or late on: {workload.title}")
        name, best = min(peers.items(), key=lambda peer: (not peer[1].correct, peer[1].seconds))
        over, seconds = ("over ", TIME_LIMIT) if math.isinf(best.seconds) else ("", best.seconds)
        name += " (wrong answer)" * (not best.correct and not over)
        name += "".join(f"; {other} is faster, but wrong" for other, run in peers.items() if run.seconds < best.seconds)
        ratio = seconds / ours.seconds
        missed = ", missed" * (ratio < (workload.target or 0) and not one_core)  # the targets are for two cores
        target = f"{workload.target}×{missed}" if workload.target else ""
        yield workload.title, _duration(ours.seconds), name, over + _duration(seconds), f"{over}{ratio:.1f}×", target


def print_table(rows: Iterable[tuple[str, ...]]) -> None:
    for position, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + f"\n{'| --- ' * len(row)}|" * (position == 0), flush=True)
    print()


def main() -> None:
    others = {"growth": processes.growth, "commands": processes.commands}
    known = [*dict.fromkeys(workload.name for workload in workloads(np.random.default_rng(0))), *others]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--seed", type=int, default=0, help="draws the models, and the second size of each kind")
    parser.add_argument("--one-core", action="store_true", help="race on one core, by CPU time: for a busy machine")
    arguments = parser.parse_args()
    names, rng = arguments.names or known, np.random.default_rng(arguments.seed)
    if unknown := set(names) - set(known):
        parser.error(f"there is no {', '.join(unknown)}; the names are {', '.join(known)}")
    if chosen := [workload for workload in workloads(rng) if workload.name in names]:
        print_table(races(chosen, rng, arguments.one_core))
    for name, table in others.items():
        if name in names:
            print_table(table())


if __name__ == "__main__":
    main()
