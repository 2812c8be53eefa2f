"""The worked examples of the Columbia notes, as exact models."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from . import numbers
from .errors import ModelError
from .labels import Labels
from .model import MDP

DISCOUNT = Fraction(9, 10)
MAX_SIZE = 100


def robot() -> MDP:
    """Example 2.6: a robot that is fallen, upright or moving, and may go slowly or fast."""
    P = [
        [["3/5", "2/5", 0], [1, 0, 0]],
        [[0, 0, 1], ["2/5", 0, "3/5"]],
        [[0, 0, 1], ["1/5", 0, "4/5"]],
    ]
    R = [["-1/5", 0], [1, "4/5"], [1, "7/5"]]
    return MDP(P, R, DISCOUNT, labels=Labels(("fallen", "upright", "moving"), ("slow", "fast")))


def walker(length: int = 5) -> MDP:
    """Example 2.4: a robot on a line earns 1 for each place that it advances.

    A slow move advances one place. A fast move advances two, but one time in five the robot falls where it stands
    and stays there.
    """
    _check_size("length", length)
    P, R = np.zeros((2 * length, 2, 2 * length), dtype=object), np.zeros((2 * length, 2), dtype=object)
    for place in range(length):
        fallen = length + place
        P[fallen, :, fallen] = 1
        for action, (stride, risk) in enumerate([(1, Fraction(0)), (2, Fraction(1, 5))]):
            target = min(place + stride, length - 1)
            P[place, action, target], P[place, action, fallen] = 1 - risk, risk
            R[place, action] = (1 - risk) * (target - place)
    states = tuple(f"{posture} {place + 1}" for posture in ("upright", "fallen") for place in range(length))
    return MDP(P, R, DISCOUNT, labels=Labels(states, ("slow", "fast")))


def inventory(capacity: int = 4, demand: int = 3, price: int = 8, order_cost: int = 2, holding_cost: int = 1) -> MDP:
    """Example 2.5: the state is the stock, and the action is how much to order.

    The notes give no numbers. Here demand is uniform on 0 to `demand`, prices and costs are by the unit, and an
    order is cut to what the store can hold.
    """
    _check_size("capacity", capacity)
    _check_size("demand", demand)
    levels, outcomes = np.arange(capacity + 1), numbers.rational(demand + 1)
    sold = np.minimum(np.arange(demand + 1), levels[:, None])  # by the stock held, and the demand
    left = (levels[:, None, None] - sold[..., None] == levels).sum(axis=1)
    stock, held = levels[:, None], np.minimum(levels[:, None] + levels, capacity)
    takings = numbers.exact(sold.sum(axis=1)) * price / outcomes
    R = takings[held] - numbers.exact(held - stock) * order_cost - numbers.exact(held) * holding_cost
    P = (numbers.exact(left) / outcomes)[held]
    return MDP(P, R, DISCOUNT)


def _check_size(name: str, size: int) -> None:
    if not 1 <= size <= MAX_SIZE:
        raise ModelError(f"{name} must be between 1 and {MAX_SIZE}")


EXAMPLES: dict[str, Callable[..., MDP]] = {"robot": robot, "walker": walker, "inventory": inventory}
