"""A proof, for a person at a terminal."""

from collections.abc import Sequence
from typing import Any

from ..theory import Statement
from ..theory.language.terms import Comparison
from ..theory.language.text import chain_text, term_text
from ..theory.prover import Derivation, LinkExplanation, explain
from .output import say


def print_proof(statement: Statement, proof: dict[str, Any]) -> None:
    for link in explain(statement, proof).links:
        say(f"Proof{f' of link {link.link + 1}' if len(statement.links) > 1 else ''}: {link.method}")
        _print_facts(link)
        for derivation in link.derivations:
            _print_derivation(derivation)
        say()


def _print_facts(link: LinkExplanation) -> None:
    for number, fact in enumerate(link.facts, 1):
        say(f"  ({number}) {chain_text([fact.instance])}")
        if fact.premises:
            say(f"      since {_all_of(fact.premises)}")
        say("      assumed" if fact.kind == "assumption" else f"      {fact.kind}: {fact.title}")
        if fact.kind == "lemma" and fact.rule and fact.rule not in (each.rule for each in link.facts[: number - 1]):
            provided = f" if {_all_of(fact.rule.assumptions)}" if fact.rule.assumptions else ""
            say(f"      in general, {chain_text(fact.rule.links)}{provided}")


def _all_of(comparisons: Sequence[Comparison]) -> str:
    return " and ".join(chain_text([each]) for each in comparisons)


def _print_derivation(derivation: Derivation) -> None:
    supposed = _all_of(derivation.case)
    say(f"\n  {derivation.heading}{f' Suppose {supposed}.' if supposed else ''}")
    say(f"       {term_text(derivation.start)}")
    for line in derivation.lines:
        cited = "".join(f" ({index + 1})" for index in line.facts)
        say(f"    {line.relation:<2} {term_text(line.term)}    [{line.reason}{cited}]")
