"""The data of a plot. Results carry it, so that a report is drawn without computing anything."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..mdp.display import Displayed


def shortened(numbers: Iterable[float]) -> list[float]:
    """As many digits as a plot can show."""
    return [float(f"{x:.5g}") for x in numbers]


@dataclass(frozen=True)
class Series:
    """`role` picks the style: a measured line, a bound, a bound known to be wrong, or separate points.

    `low` and `high` give an error band, or error bars on points.
    """

    label: str
    x: list[float]
    y: list[float]
    role: Literal["measured", "bound", "wrong", "points"] = "measured"
    low: list[float] | None = None
    high: list[float] | None = None


@dataclass(frozen=True)
class Chart(Displayed):
    caption: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = False
    log_y: bool = False
