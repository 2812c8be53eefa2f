from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from bellmark.mdp import MDP, Labels, ModelError, from_arrays, from_mdptoolbox, from_quantecon, random_mdp
from bellmark.solvers import solve

MODEL = random_mdp("dirichlet", 3, 2)
BY_ACTION = MODEL.P.transpose(1, 0, 2)


@pytest.mark.parametrize("rows", [lambda P: P, lambda P: sparse.csr_array(P.reshape(-1, 3))])
@pytest.mark.parametrize("objective", [{}, {"horizon": 5}, {"average": True}])
def test_a_missing_action_is_never_chosen_and_its_numbers_are_never_read(rows, objective):
    P, R = MODEL.P.copy(), MODEL.R.copy()
    P[:, 0], R[:, 0] = 0, np.nan
    found = solve(MDP(rows(P), R, 0.9, available=[[False, True]] * 3, labels=Labels(actions=("4", "7"))), **objective)
    assert found.policy.tolist() == [7] * 3
    assert found.values == pytest.approx(solve(MDP(P[:, 1:], R[:, 1:], 0.9), **objective).values)
    assert not P[:, 0].any()


def test_costs_are_minimised_and_keep_their_sign():
    mdp = MDP([[[0, 1], [0, 1]], [[1, 0], [1, 0]]], [[3, 2], [9, 9]], 0.5, costs=True, terminal={1})
    assert solve(mdp).values.tolist() == [2, 0] and solve(mdp).policy[0] == 1
    assert solve(mdp, average=True).bias.tolist() == [2, 0]
    assert solve(mdp.plain()).values.tolist() == [-2, 0]


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"terminal": [3]}, "terminal must list states"),
        ({"available": [[0, 0], [1, 1], [1, 1]]}, "state 0 has no action"),
        ({"available": [1, 0]}, "truth values of shape"),
        ({"start": [0.5, 0.2, 0.1]}, "the start must be"),
        ({"start": 3}, "the start must be"),
        ({"grid": (2, 3)}, "the grid must be"),
        ({"sink": True}, "a sink must"),
        ({"labels": Labels(("a",))}, "1 names were given where the model has 3 states"),
    ],
)
def test_traits_are_checked(traits, message):
    with pytest.raises(ModelError, match=message):
        MDP(MODEL.P, MODEL.R, 0.9, **traits)


def test_sparse_arrays_may_have_the_shapes_of_the_dense_ones():
    mdp = MDP(sparse.coo_array(MODEL.P), sparse.csr_array(MODEL.R), 0.9)
    assert np.array_equal(mdp.to_dense().P, MODEL.P) and np.array_equal(mdp.R, MODEL.R)


@pytest.mark.parametrize(
    ("P", "R", "cause"),
    [
        (sparse.csr_array(MODEL.P.reshape(-1, 3) + 1j), MODEL.R, "complex"),
        (sparse.coo_array(BY_ACTION), MODEL.R, "must have the shape"),
        (MODEL.P, np.ma.masked_less(MODEL.R, MODEL.R.mean()), "R has masked entries"),
    ],
)
def test_nothing_in_an_array_is_silently_dropped(P, R, cause):
    with pytest.raises(ModelError, match=cause):
        MDP(P, R, 0.9)


def test_the_layouts_of_other_libraries():
    noise = np.random.default_rng(0).random(BY_ACTION.shape)
    on_transitions = MODEL.R.T[..., None] + noise - (noise * BY_ACTION).sum(axis=-1, keepdims=True)
    state, action = np.indices((3, 2)).reshape(2, -1)[:, ::-1]
    pairs = {"R": MODEL.R[state, action], "beta": 0.9, "s_indices": state, "a_indices": action}
    models = [
        from_arrays(MODEL.P, MODEL.R, 0.9),
        from_arrays(BY_ACTION, MODEL.R, 0.9),
        from_arrays(MODEL.P.transpose(0, 2, 1), on_transitions.transpose(1, 2, 0), 0.9),
        from_mdptoolbox(list(BY_ACTION), on_transitions, 0.9),
        from_mdptoolbox([sparse.csr_matrix(each) for each in BY_ACTION], MODEL.R, 0.9),
        from_mdptoolbox(
            [sparse.csr_matrix(each) for each in BY_ACTION], list(map(sparse.csr_matrix, on_transitions)), 0.9
        ),
        from_quantecon(MODEL.R, MODEL.P, 0.9),
        from_quantecon(Q=MODEL.P[state, action], **pairs),
        from_quantecon(SimpleNamespace(Q=sparse.csr_matrix(MODEL.P[state, action]), **pairs)),
    ]
    for mdp in models:
        assert np.allclose(mdp.to_dense().P, MODEL.P) and np.allclose(mdp.R, MODEL.R)
    assert from_mdptoolbox(BY_ACTION, [1, 2, 3], 0.9).R.tolist() == [[1, 1], [2, 2], [3, 3]]


def test_an_ambiguous_layout_is_never_guessed():
    square = random_mdp("dirichlet", 3, 3)
    with pytest.raises(ModelError, match="name the layout"):
        from_arrays(square.P, square.R, 0.9)
    assert np.array_equal(from_arrays(square.P, square.R, 0.9, "ASS").P, square.P.transpose(1, 0, 2))
    with pytest.raises(ModelError, match="do not fit the layout SAS"):
        from_arrays(BY_ACTION, MODEL.R, 0.9, "SAS")


def test_minus_infinity_marks_an_action_as_missing():
    """The first state stays with probability 1/2 for 5, or leaves for 10. The second pays −1 for ever."""
    mdp = from_quantecon([[5, 10], [-1, -np.inf]], [[[0.5, 0.5], [0, 1]], [[0, 1], [0.5, 0.5]]], 0.95)
    assert solve(mdp).values == pytest.approx([-60 / 7, -20]) and solve(mdp).policy.tolist() == [0, 0]
