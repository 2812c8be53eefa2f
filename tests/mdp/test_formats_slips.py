from itertools import pairwise

import pytest

from bellmark.mdp import ModelError, load
from bellmark.solvers import solve


@pytest.fixture
def path_through(tmp_path):
    """A table in which each state leads to the next and pays 1. The last has no rows."""

    def written(*states, more=""):
        rows = "".join(f'"{s}",go,"{t}",1,1\n' for s, t in pairwise(states))
        (path := tmp_path / "a.csv").write_text(f"s,a,s',p,r\n{rows}{more}", encoding="utf-8")
        return path

    return written


@pytest.mark.parametrize(
    ("meant", "typed"),
    [
        *(("worn", typed) for typed in ("wron", "wor", "orn", "worm", "wornn", "wor n", "Worn.", "wörn", "w0rn")),
        ("worn out", "worn_out"),
        ("worn out", "WornOut"),
        ("new", "nwe"),
        ("s1", "s 1"),
        ("s1", "s01"),
        ("state 3", "stat 3"),
        ("room B", "rom B"),
        ("(0,1)", "(0, 1)"),
    ],
)
def test_a_mistyped_successor_is_refused(path_through, meant, typed):
    path = path_through("first", meant, "broken", typed)
    with pytest.raises(ModelError, match=r"line 4: next state .* has no rows of its own, and it looks like a slip"):
        load(path, 1)
    assert solve(load(f"{path}:names=exact", 1)).values.tolist() == [3, 2, 1, 0]


def test_a_mistyped_state_is_refused(path_through):
    with pytest.raises(ModelError, match="line 4: no row leads to state 'wron', and it looks like a slip for 'worn'"):
        load(path_through("new", "worn", "new", more="wron,mend,new,1,5\n"), 0.9)
    with pytest.raises(ModelError, match="looks like a slip"):
        load(path_through("new", "worn", more="wron,mend,new,1,5\n"), 0.9)


@pytest.mark.parametrize(
    ("states", "cause"), [(("s1", "s2", "s3", "s22"), "out of the range 1 to 3"), (("9", "10", "1O"), "whole number")]
)
def test_a_mistyped_number_is_refused(path_through, states, cause):
    with pytest.raises(ModelError, match=cause):
        load(path_through(*states), 1)


@pytest.mark.parametrize(
    "states",
    [
        "s1 s2 s3",
        "s0 s1 sT",
        "s0 s1 s_end",
        "A B C",
        "stage_I stage_II stage_III",
        "Jan Mar Jun Sep",
        "roomA hall roomB",
        "rooma roomb roomc",
        "state_a start state_b",
        "new old sold",
        "cool warm overheated",
        "active inactive",
        "H HH HHH",
        "X-O XO-",
        "(1,11) (11,1)",
        "cell_0_0 cell_0_1 cell_3_3",
        "x1 x0 x-1",
        "0 1 goal1",
        "1 2 T",
        "good good+",
        "left left_end",
    ],
)
def test_terminal_states_as_people_name_them_need_no_rows(path_through, states):
    assert solve(load(path_through(*states.split()), 1)).values[0] == states.count(" ")


def test_a_row_that_says_that_it_terminates_is_believed(tmp_path):
    (path := tmp_path / "a.csv").write_text("s,a,s',p,r,done\nworn,go,worn,0.5,1,no\nworn,go,torn,0.5,1,yes\n")
    assert solve(load(path, 1)).values.tolist() == pytest.approx([2, 0])
