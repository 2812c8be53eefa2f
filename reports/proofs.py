"""A proof for a student: the facts that it uses, then each chain of inequalities with its reasons."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from ..experiments.results import ClaimResult, Result
from ..mdp import InputError
from ..theory import Statement
from ..theory.language.terms import Term
from ..theory.language.typesetting import Typesetter
from ..theory.prover import Derivation, Explanation, Fact, LinkExplanation, ProofError, explain
from .document import Block, Formula, Link, Paragraph, Step, Steps, Text
from .formulas import definitions, formula, listed, sentence, sides_of

_MOST_LINES = 60  # of one link, in a proof that is abridged


def explanation_of(result: Result) -> Explanation | None:
    if not (proof := result.proof or result.partial_proof):
        return None
    try:
        return _explained(result.parsed, json.dumps(proof))
    except ProofError as error:
        raise InputError(f"the saved proof of {result.statement} cannot be read: {error}") from error


@lru_cache(maxsize=1)
def _explained(statement: Statement, proof: str) -> Explanation:
    return explain(statement, json.loads(proof))


def is_built_in(result: Result) -> bool:
    """A user's own claims may have any ids, so an id in their proofs need not mean the claim of their report."""
    return isinstance(result, ClaimResult) and bool(result.chapter)


def proof_blocks(result: Result, explanation: Explanation, setter: Typesetter, abridged: bool) -> list[Block]:
    statement = result.parsed
    is_chain, defined = len(statement.links) > 1, setter.used(sides_of(statement.links + statement.assumptions))
    blocks: list[Block] = []
    for whole in explanation.links:
        lines = sum(len(derivation.lines) for derivation in whole.derivations)
        link = replace(whole, derivations=()) if abridged and lines > _MOST_LINES else whole
        fitted = setter.fitted(terms_of(link))
        method = link.method + ", from these facts" * bool(link.facts)
        blocks.append(Paragraph(f"Link {link.link + 1}. " * is_chain + sentence(method)))
        facts = [
            Step(f"({i})", formula([fact.instance], fitted), _source(fact, is_built_in(result)))
            for i, fact in enumerate(link.facts, 1)
        ]
        blocks += [Steps(facts)] if facts else []
        blocks += [block for derivation in link.derivations for block in _derivation(derivation, fitted)]
        if facts and not link.derivations:
            untold = (
                f"A report on this claim alone shows the {lines} steps" if lines else "The saved proof has the steps"
            )
            blocks.append(Paragraph(f"{untold} that combine them."))
        blocks += definitions([name for name in fitted.used(terms_of(link)) if name not in defined], fitted)
    return blocks


def terms_of(link: LinkExplanation) -> Iterator[Term]:
    yield from sides_of(fact.instance for fact in link.facts)
    for derivation in link.derivations:
        yield from (derivation.start, *sides_of(derivation.case), *(line.term for line in derivation.lines))


def _source(fact: Fact, links_lemmas: bool) -> Text:
    title = Link(fact.title, fact.id) if links_lemmas or fact.kind == "axiom" else fact.title
    return [f"{fact.kind}: ", title] if fact.id else title


def _derivation(derivation: Derivation, setter: Typesetter) -> list[Block]:
    supposed = [" Suppose ", listed([formula([each], setter) for each in derivation.case]), "."]
    start = [setter.pieces(derivation.start)]
    steps = []
    for line in derivation.lines:
        cited = ", ".join(f"({index + 1})" for index in line.facts)
        sides = [*([] if steps else start), setter.pieces(line.term, line.relation)]
        steps.append(Step("", Formula(sides), f"{line.reason} {cited}".strip()))
    return [Paragraph([derivation.heading, supposed if derivation.case else ""]), Steps(steps)]
