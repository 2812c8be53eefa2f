"""The checks on construction, in array code and through the compiled pass."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from bellmark.mdp import MDP, ModelError, from_arrays, random_mdp, row_scan, validation


@pytest.fixture(params=[False, True], ids=["plain", "compiled"], autouse=True)
def both_passes(request, monkeypatch):
    monkeypatch.setattr(validation, "worth_compiling", lambda P: request.param)


def as_csr(P):
    return sparse.csr_array(P.reshape(-1, len(P)))


def by_action(P):
    return P.swapaxes(0, 1).copy().swapaxes(0, 1)


@pytest.fixture
def model():
    return random_mdp("dirichlet", 20, 3)


@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, by_action, as_csr])
def test_a_valid_model_is_not_copied(model, layout):
    P = layout(model.P)
    mdp = MDP(P, model.R, 0.9)
    assert not mdp.notes and row_scan.defect(P) < 1e-15
    assert np.shares_memory(mdp.P.data, P.data) if mdp.is_sparse else mdp.P is P


@pytest.mark.parametrize("layout", [np.array, by_action, as_csr])
@pytest.mark.parametrize(("state", "action"), [(0, 0), (7, 1), (19, 2)])
@pytest.mark.parametrize(
    ("entries", "cause"),
    [([1.5, -0.5], "-0.5"), ([np.nan, 1], "nan"), ([np.inf, 0], "inf"), ([0.5, 0.25], "0.75"), ([0, 0], "sum to 0")],
)
def test_a_bad_row_is_named(model, layout, state, action, entries, cause):
    model.P[state, action] = [0] * 18 + entries
    with pytest.raises(ModelError, match=f"state {state}, action {action} .*{cause}"):
        MDP(layout(model.P), model.R, 0.9)


def test_a_bad_row_of_a_batch_is_named():
    batch = random_mdp(batch=9)
    batch.P[8, 4, 1] *= 2
    with pytest.raises(ModelError, match="state 4, action 1 of model 8"):
        MDP(batch.P, batch.R, 0.9)


@pytest.mark.parametrize("layout", [np.array, as_csr])
@pytest.mark.parametrize("miss", [1e-4, -1e-13])
def test_a_row_that_misses_by_rounding_is_normalised_in_a_copy(model, layout, miss):
    model.P[3, 1] *= 1 + miss
    P = layout(model.P)
    mdp = MDP(P, model.R, 0.9)
    assert "1 of 60 rows" in mdp.notes[0] and abs(mdp.P.sum(axis=-1) - 1).max() < 1e-15
    assert abs(P.sum(axis=-1) - 1).max() == pytest.approx(abs(miss), rel=0.01)


@pytest.mark.parametrize("column", [20, -1, 2**31 - 1])
def test_a_successor_that_does_not_exist_is_named(model, column):
    P = as_csr(model.P)
    P.indices[-1] = column
    with pytest.raises(ModelError, match=f"state 19, action 2 leads to state {column}"):
        MDP(P, model.R, 0.9)


@pytest.mark.parametrize(("position", "pointer"), [(5, 0), (5, -7), (5, 10**9), (60, 10**9), (0, 1)])
def test_broken_row_pointers_are_refused(model, position, pointer):
    P = as_csr(model.P)
    P.indptr[position] = pointer
    with pytest.raises(ModelError, match="sparse P"):
        MDP(P, model.R, 0.9)


@pytest.mark.parametrize("layout", [np.array, as_csr])
@pytest.mark.parametrize("miss", [0, 3e-15, -3e-15, 1e-4])
@pytest.mark.parametrize("state", range(0, 20, 3))
def test_the_defect_bounds_the_exact_sums(model, layout, miss, state):
    model.P[state, 2] *= 1 + miss
    mdp = MDP(layout(model.P), model.R, 0.9)
    truth = max(abs(sum(map(Fraction, row)) - 1) for row in mdp.to_dense().P.reshape(-1, 20))
    assert truth <= row_scan.defect(mdp.P) <= truth + 1e-24 and truth <= mdp.defect < 1e-14
    assert mdp.replace(P=model.P).defect is None


def test_an_exact_row_beyond_floats_is_named():
    with pytest.raises(ModelError, match="state 0, action 0 sum to"):
        MDP([[["1e400"]]], [[0]], 0.5)


@pytest.mark.parametrize("rows", [1, 2, 4, 5, 6])
def test_the_scan_misses_no_row_and_no_column(rows):
    for place in np.ndindex(rows, 37):
        P = np.full((rows, 37), 1 / 37)
        P[place] += 1e-9
        assert row_scan.defect(P) == pytest.approx(1e-9, rel=1e-6)
        P[place[0]], P[place], P[place[0], place[1] - 1] = 0, -1e-300, 1
        assert row_scan.defect(P) == np.inf


@pytest.mark.parametrize(
    ("form", "kind", "traits"), [("csc", float, {}), ("csr", np.float32, {}), ("csr", float, {"terminal": [0]})]
)
@pytest.mark.parametrize("part", ["indices", "indptr"])
def test_a_malformed_sparse_matrix_is_refused_before_it_is_converted(form, kind, traits, part):
    P = sparse.eye_array(50, dtype=kind, format=form)
    getattr(P, part)[20] = 2**30
    for build in (MDP, from_arrays):
        with pytest.raises(ModelError, match="malformed"):
            build(P, np.zeros((50, 1)), 0.9, **traits)


def test_a_batch_is_indexed_by_whole_models_only():
    batch = random_mdp(batch=4)
    assert batch[[0, 2]].R.shape == batch[:2].R.shape == (2, 5, 2)
    for index in (np.s_[:, :2], None, np.array([[0, 1]])):
        with pytest.raises(TypeError):
            batch[index]
