from functools import partial

import numpy as np
import pytest

from bellmark import solvers
from bellmark.experiments import learn
from bellmark.mdp import InputError, load

ROBOT = load("robot")
SEEDED = {
    **{
        name: partial(getattr(solvers, name), ROBOT)
        for name in ("q_learning", "sarsa", "td", "r_max", "reinforce", "actor_critic")
    },
    "sampled CPI": partial(solvers.sampled_conservative_policy_iteration, ROBOT),
    "evolution": partial(solvers.evolution_strategy, np.sum, [1.0]),
    "sensing": partial(solvers.sense_gradient, np.sum, [1.0]),
}


@pytest.mark.parametrize("name", SEEDED)
def test_a_bad_seed_or_a_misspelt_option_is_bad_input(name):
    with pytest.raises(InputError, match="the seed must be"):
        SEEDED[name](seed=-1)
    with pytest.raises(InputError, match=r"has no option 'sead'; it takes .*seed"):
        SEEDED[name](sead=1)


def test_learn_takes_settings_as_python_writes_them():
    found = learn(ROBOT, "td", steps=1e2, runs=1, settings={"policy": [0, 0, 0]})
    assert found.curve.times[-1] == 100 and found.curve.truth == pytest.approx([170 / 23, 10, 10])
