"""The test functions on which evolution strategies are sampled, and the plots of their errors."""

from typing import Any

import numpy as np

from ...mdp import numbers
from ...solvers.evolution.directions import DIRECTIONS
from ...solvers.evolution.estimators import ESTIMATORS
from ..chart import Chart, Series
from ..claim import Case
from ..language import Instance, World, parse
from ..language.parser import parse_term

GRADIENT = {"g_sigma": "smoothed_gradient(point)"}
BLOCKS = {"m": "floor(direction_count/dimension)", "r": "direction_count - m*dimension"}
BLOCK_SAVING = "(m*dimension*(dimension - 1) + r*(r - 1))/direction_count**2*dot(g_sigma, g_sigma)"

_PLOTTED_DIMENSION, _PLOTTED_DRAWS = 4, 4000
_PLOTTED_COUNTS = (1, 2, 3, 4, 6, 8, 12)


def estimate(estimator: str, directions: str) -> str:
    return f"direction_mean({estimator}_terms({directions}_directions, f_noise))"


def squared_error(estimator: str, directions: str) -> str:
    return f"sum(({estimate(estimator, directions)} - smoothed_gradient(point))**2)"


def function(name: str, count: int, dimension: int, **coefficients: Any) -> Case:
    """A test function with σ = 1/2. Lists are repeated to fill the dimension, and what is not given is 0."""
    shapes = dict.fromkeys(("point", "f_slope", "f_cubic", "f_kink"), (dimension,))
    shapes |= {"f_constant": (), "f_noise": (), "f_curvature": (dimension, dimension)}
    values = {part: np.resize(coefficients.get(part, 0), shape).tolist() for part, shape in shapes.items()}
    return Case(
        f"{name} with d = {dimension}, N = {count}",
        values=values | {"smoothing": 0.5},
        sizes={"direction_count": count},
    )


def quadratic(count: int, dimension: int) -> Case:
    return function("a quadratic", count, dimension, f_constant=1, f_slope=[2, -1, 1], f_curvature=[1, 0, -1, 0.5, 2])


def three_kinds(count: int, dimension: int) -> list[Case]:
    """A smooth, a non-smooth and a noisy function."""
    bent = {"f_constant": 0.5, "f_curvature": [0.5, 0, -0.5], "f_cubic": [0.25, 0], "point": [0.25, -0.5]}
    return [
        function("a cubic", count, dimension, f_slope=[2, -1, 1], **bent),
        function("a sum of absolute values", count, dimension, f_kink=[1, 0.5], f_constant=-1, point=[0.5, -0.25]),
        function("a noisy plane", count, dimension, f_slope=[2, -1, 1], f_noise=0.5),
    ]


def error_charts(seed: int) -> list[Chart]:
    return [_error_chart(estimator, np.random.default_rng(seed)) for estimator in ESTIMATORS]


def _error_chart(estimator: str, rng: np.random.Generator) -> Chart:
    given = {name: numbers.floats([x]) for name, x in quadratic(1, _PLOTTED_DIMENSION).values.items()}
    instances = [
        Instance({"dimension": _PLOTTED_DIMENSION, "direction_count": count}, given | {"gamma": np.zeros(1)})
        for count in _PLOTTED_COUNTS
    ]
    worlds, counts = [World(each, rng, _PLOTTED_DRAWS) for each in instances], list(map(float, _PLOTTED_COUNTS))
    scope = parse("0 == 0", let=BLOCKS | GRADIENT).abbreviations

    def along(text: str) -> np.ndarray:
        return np.array([world.value(parse_term(text, scope)) for world in worlds])

    series = []
    for directions in DIRECTIONS:
        errors = along(squared_error(estimator, directions))
        mean, bar = errors.mean(axis=1), 2 * errors.std(axis=1) / np.sqrt(_PLOTTED_DRAWS)
        series.append(Series(directions, counts, mean.tolist(), "points", (mean - bar).tolist(), (mean + bar).tolist()))
    predicted = {"independent": independent_error(estimator)}
    predicted["orthogonal"] = f"{independent_error(estimator)} - {BLOCK_SAVING}"
    series += [
        Series(f"{kind}, predicted", counts, along(text)[:, 0].tolist(), "bound") for kind, text in predicted.items()
    ]
    caption = (
        f"The {estimator} estimator on a quadratic in {_PLOTTED_DIMENSION} dimensions, with bars of two standard "
        "errors. Hadamard directions do better still on a quadratic, but are biased beyond it."
    )
    return Chart(caption, "directions N", "mean squared error", series)


def independent_error(estimator: str) -> str:
    return f"({estimator}_second_moment - dot(f_slope, f_slope))/direction_count"
