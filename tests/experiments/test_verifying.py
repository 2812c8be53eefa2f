"""`verify` against results that were changed by hand. The originals are the stored samples."""

import json
from pathlib import Path

import pytest

from bellmark.experiments import decide, verify
from bellmark.theory import parse
from bellmark.theory.prover import prove

STORED = Path(__file__).parents[1] / "stored" / "format-1"
REFUTED, PROVED, ASSUMING = (("results", "claims", position) for position in range(3))


def problems(saved):
    return [each.problem for each in verify(saved) if each.problem]


@pytest.mark.parametrize(
    ("path", "value", "problem"),
    [
        ((*REFUTED, "failure", "left"), "7", "the sides are 1 and 0"),
        ((*REFUTED, "failure", "place"), "state 3", "the failure shown"),
        ((*REFUTED, "expected"), "true", "marked as expected"),
        ((*PROVED, "closest"), 0.5, "does not bear out"),
        ((*PROVED, "tightest", "ratio"), 0.9, "the ratio of its sides"),
        ((*PROVED, "tightest", "witness", "mdp", "gamma"), "1", "not a valid instance"),
        ((*PROVED, "power", "tighter", "statement"), "gamma > 1", "a tighter bound is about another"),
        ((*ASSUMING, "power", "without", 0, "assumption"), "c > 0", "is about another statement"),
        (("decided", "links", 0, "failure", "right"), "-1", "link 1: the failure shown"),
        (("decided", "verdict"), "survived", "do not bear out"),
        (("sharpened", "failure", "left"), "1", "the failure shown"),
        (("sharpened", "survived"), "1/2", "not in order"),
    ],
    ids=lambda each: "-".join(map(str, each)) if isinstance(each, tuple) else "",
)
def test_what_a_result_shows_must_follow_from_its_evidence(path, value, problem):
    name, *steps, last = path
    part = saved = json.loads((STORED / f"{name}.json").read_bytes())
    for step in steps:
        part = part[step]
    part[last] = value
    assert problem in "\n".join(problems(saved))


def test_an_irrational_failure_is_compared_as_a_ball():
    saved = decide("sqrt(2) <= 1", instances=10).to_json()
    saved["failure"]["left"] = "[1.414 +/- 1e-3]"
    assert not problems(saved)
    for wrong in ("[1.5 +/- 1e-3]", "large"):
        saved["failure"]["left"] = wrong
        assert problems(saved)


def test_a_proof_from_contradictory_assumptions_is_refused():
    text, assume = "1 <= 0", ["c > 1", "c < 1"]
    given = [{"kind": "assumption", "statement": each} for each in assume]
    theorem = {"statement": text, "assume": assume, "links": [{"arguments": [{"given": given}]}]}
    saved = {"statement": text, "assume": assume, "verdict": "proved", "proof": {"format": 1, "theorem": theorem}}
    assert problems(saved) == ["it proves nothing, since no instance meets the assumptions with both sides defined"]


def test_assumptions_that_no_saved_instance_meets_are_pointed_out():
    saved = {"statement": "c*c == c", "assume": ["c == 1"], "verdict": "proved"}
    (recheck,) = verify({**saved, "proof": prove(parse("c*c == c", ["c == 1"])).proof})
    assert recheck.problem is None and "no saved instance" in recheck.caveat
    assert not any(each.caveat for each in verify(STORED / "results.json"))
