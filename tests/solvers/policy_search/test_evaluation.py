import numpy as np
import pytest

from bellmark.mdp import load, operators
from bellmark.solvers.policy_search import evaluation


@pytest.mark.parametrize("family", ["garnet", "grid", "deterministic"])
def test_a_sparse_model_is_evaluated_like_its_dense_form(family):
    mdp, start = load(f"{family}:states=400,gamma=0.99"), np.eye(400)[0]
    policy = np.random.default_rng(0).dirichlet([0.1] * mdp.actions, 400)
    dense = mdp.to_dense()
    assert mdp.is_sparse
    assert evaluation.policy_values(mdp, policy) == pytest.approx(operators.policy_values(dense, policy), abs=1e-10)
    assert evaluation.occupancy(mdp, policy, start) == pytest.approx(
        operators.occupancy(dense, policy, start), abs=1e-12
    )
