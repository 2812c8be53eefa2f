"""Hadamard–Rademacher directions, and policy networks with few parameters."""

import numpy as np

from ..claim import Case, Theorem
from ._evolution import estimate, quadratic
from ._sources import notes

CHAPTER, ORDER, TOPIC = "evolution", 2, "Structured matrices"

_SOURCE = notes("lecture 8")


def _dimensions(what: str, *sizes: int, zero: tuple[str, ...] = ()) -> list[Case]:
    """The variables named in `zero` are held at 0, which leaves `what` the cases are about."""
    shapes = {"f_curvature": 2}
    return [
        Case(
            f"{what}, with d = {', '.join(map(str, sizes[:-1]))} or {sizes[-1]}",
            values={name: np.zeros((size,) * shapes.get(name, 1), dtype=int) for name in zero},
            sizes={"dimension": size},
        )
        for size in sizes
    ]


hadamard_directions = Theorem(
    "Hadamard–Rademacher directions are orthogonal",
    "hadamard_gram(directions) == dimension*identity_matrix",
    cases=lambda: _dimensions("any signs", 1, 2, 4, 8, 16),
    meaning="Whatever the signs, the rows are orthogonal with the length √d. The fast transform gives each in "
    "d log d additions, where Gram–Schmidt takes d² multiplications.",
    source=_SOURCE,
)

hadamard_unbiased = Theorem(
    "Hadamard–Rademacher directions are unbiased on quadratics",
    "hadamard_mean(1) == smoothed_gradient(point) == hadamard_mean(2)",
    cases=lambda: _dimensions("any quadratic F, so that a = b = 0", 2, 4, zero=("f_cubic", "f_kink")),
    meaning="Their first three moments are those of a Gaussian. The mean is taken exactly, over every pattern of "
    "signs, for one factor and for two.",
    source=_SOURCE,
)

hadamard_sampled = Theorem(
    "Sampled Hadamard–Rademacher directions, in any dimension",
    f"{estimate('vanilla', 'hadamard')} == smoothed_gradient(point)",
    cases=lambda: [quadratic(2, 3), quadratic(3, 2)],
    meaning="Cutting the rows down from a power of two, or drawing several blocks, adds no bias on a quadratic.",
    source=_SOURCE,
)

hadamard_bias = Theorem(
    "Hadamard–Rademacher directions are biased on cubics",
    "3*hadamard_mean(1) == 3*smoothing**2*f_cubic == smoothed_gradient(point)",
    cases=lambda: _dimensions("F(x) = c + aᵀx³ at θ = 0", 1, 2, 4, zero=("point", "f_slope", "f_curvature", "f_kink")),
    meaning="A sign has the fourth moment 1, and a Gaussian has 3. On x³ at 0 the mean is σ², a third of the smoothed "
    "gradient, and no number of directions mends that.",
    source=_SOURCE,
)

_PRODUCT = (
    "{0}_layer(layer_column, layer_row, layer_bias, point) == "
    "times({0}_matrix(layer_column, layer_row), point) + layer_bias"
)

structured_policies = Theorem(
    "A Toeplitz layer is its dense matrix",
    _PRODUCT.format("toeplitz"),
    meaning="The matrix is constant along each diagonal, so its first column and first row determine it.",
    source=_SOURCE,
)

structured_policies_hankel = Theorem(
    "A Hankel layer is its dense matrix",
    _PRODUCT.format("hankel"),
    meaning="The matrix is constant along each antidiagonal.",
    source=_SOURCE,
)

structured_policies_size = Theorem(
    "The parameters of a structured layer",
    "layer_size - dimension == 2*dimension - 1",
    meaning="Beside its d biases, a square layer has 2d − 1 weights in place of d². The error of a sensed gradient "
    "grows with the number of parameters.",
    source=_SOURCE,
)
