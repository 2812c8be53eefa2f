"""The report on a run: verdicts first, then the claims in teaching order, the errata, and how to repeat it all."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from ..experiments.results import ClaimResult, Run
from ..theory.catalogue import CHAPTERS
from ..theory.language.terms import Term
from ..theory.prover import Explanation
from .cards import claim_card
from .dependencies import foundations_section
from .document import Block, Contents, Document, Index, Link, Listing, Paragraph, Section, Strong, Table, Text
from .evidence import badge
from .formulas import counted, listed, sides_of
from .notation import notation_section
from .printing import write_pdf
from .proofs import explanation_of, terms_of
from .web import write_html

FILES = ("results.json", "report.html", "report.pdf")

_TITLE = "Convergence theory of reinforcement learning"
_MEANINGS = {
    "proved": "A small checker has verified a proof from the listed axioms. It holds for MDPs of every size.",
    "survived": "No counterexample was found, or a statistical test was passed. This is evidence, not a proof. "
    "Only instances that meet the assumptions count.",
    "refuted": "A counterexample breaks the statement in exact arithmetic. Rounding never decides a verdict.",
    "rejected": "A statistical claim failed its test. The level is the chance that this happens to a true claim.",
    "not-applicable": "No instance met the assumptions, so nothing was learned about the statement.",
}


def write_report(run: Run, folder: str | os.PathLike[str], document: Document | None = None) -> list[Path]:
    """Writes the `FILES`. The results come first, so that they are safe whatever happens to the rest."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    results, html, pdf = paths = [Path(folder) / name for name in FILES]
    partial = results.with_suffix(".partial")
    partial.write_text(json.dumps(run.to_json(), allow_nan=False) + "\n", encoding="utf-8")
    partial.replace(results)
    for stale in (html, pdf):
        stale.unlink(missing_ok=True)
    try:
        document = document or report_document(run)
        with ThreadPoolExecutor() as beside:  # Typst lets go of the interpreter while it works
            printed = beside.submit(write_pdf, document, pdf)
            write_html(document, html)
            printed.result()
    except Exception as error:
        error.add_note(f"The results are safe in {results}, and `bellmark report --from` renders them.")
        raise
    return paths


def report_document(run: Run) -> Document:
    claims = {claim.id: claim for claim in run.claims}
    chapters = [
        Section(
            _chapter_title(chapter), _topics(members, claims), anchor=f"chapter:{chapter}", new_page=len(claims) > 5
        )
        for chapter, members in _by_chapter(run.claims)
    ]
    proofs = {claim.id: proof for claim in run.claims if (proof := explanation_of(claim))}
    terms = {_chapter_title(chapter): _terms(members, proofs) for chapter, members in _by_chapter(run.claims)}
    blocks = [
        Section("Verdicts", verdicts_blocks(run), anchor="part:verdicts"),
        Contents(),
        _meanings(),
        notation_section(terms),
        *chapters,
        *([foundations_section(claims, proofs)] if any(proof.axioms for proof in proofs.values()) else []),
        *_errata(claims),
        _reproduction(run),
    ]
    filters = [badge(verdict) for verdict in _verdicts_of(run)]
    return Document(run.title or _TITLE, blocks, subtitle=f"Checked by Bellmark with seed {run.seed}", filters=filters)


def verdicts_blocks(run: Run) -> list[Block]:
    counts = Counter(claim.verdict for claim in run.claims)
    tally = listed([f"{counts[verdict]:,} {badge(verdict).text}" for verdict in _verdicts_of(run)])
    errata = sum(claim.expected == "false" for claim in run.claims)
    surprises = [Link(claim.title, claim.id) for claim in run.claims if not claim.as_expected]
    summary: list[Text] = [counted(len(run.claims), "claim"), [": ", tally] if tally else "", ". "]
    summary += [f"{errata:,} of them {'is an erratum' if errata == 1 else 'are errata'}, known to be false. "] * bool(
        errata
    )
    summary += [Strong("Unexpected: "), listed(surprises), "."] if surprises else ["Every verdict is as expected."]
    summary += [" The MDP was fixed to ", listed(run.models), "."] if run.models else []
    indexes = [
        Index(_chapter_title(chapter), [(Link(each.title, each.id), badge(each.verdict)) for each in members])
        for chapter, members in _by_chapter(run.claims)
    ]
    return [Paragraph(summary), *(Paragraph(note, "small") for note in run.notes), *_tally(run), *indexes]


def _tally(run: Run) -> list[Block]:
    """The verdicts by chapter, where there are several."""
    verdicts, chapters = _verdicts_of(run), _by_chapter(run.claims)
    rows = [
        [Link(_chapter_title(chapter), f"chapter:{chapter}")]
        + [str(sum(claim.verdict == verdict for claim in members) or "") for verdict in verdicts]
        for chapter, members in chapters
    ]
    return [Table(["", *map(badge, verdicts)], rows, "l" + "c" * len(verdicts))] if len(chapters) > 1 else []


def _verdicts_of(run: Run) -> list[str]:
    return [verdict for verdict in _MEANINGS if any(claim.verdict == verdict for claim in run.claims)]


def _by_chapter(claims: Sequence[ClaimResult]) -> list[tuple[str, list[ClaimResult]]]:
    chapters: dict[str, list[ClaimResult]] = {chapter: [] for chapter in CHAPTERS}
    for claim in claims:
        chapters.setdefault(claim.chapter, []).append(claim)
    return [(chapter, members) for chapter, members in chapters.items() if members]


def _chapter_title(chapter: str) -> str:
    return CHAPTERS[chapter].title if chapter in CHAPTERS else chapter or "Claims"


def _terms(members: Sequence[ClaimResult], proofs: dict[str, Explanation]) -> list[Term]:
    """Everything that the claims and their proofs show."""
    stated = sides_of(each for claim in members for each in claim.parsed.links + claim.parsed.assumptions)
    links = [link for claim in members if claim.id in proofs for link in proofs[claim.id].links]
    return stated + [term for link in links for term in terms_of(link)]


def _topics(members: Sequence[ClaimResult], claims: dict[str, ClaimResult]) -> list[Block]:
    blocks: list[Block] = []
    for topic, group in groupby(members, key=lambda claim: claim.topic):
        grouped = list(group)
        cards = [claim_card(claim, claims) for claim in grouped]
        blocks += [Section(topic, cards, anchor=f"topic:{grouped[0].id}")] if topic else cards
    return blocks


def _meanings() -> Section:
    rows = [(badge(verdict), meaning) for verdict, meaning in _MEANINGS.items()]
    closest = (
        "The search looks for the instance on which the smaller side is the largest share of the larger. "
        "A share of 100% shows that the bound is attained; a lower one does not show that it is loose."
    )
    return Section("What a verdict means", [Table((), rows), Paragraph(closest)], anchor="part:meanings")


def _errata(claims: dict[str, ClaimResult]) -> list[Section]:
    errata = [claim for claim in claims.values() if claim.expected == "false"]
    blocks: list[Block] = []
    for claim in errata:
        mended = claims.get(claim.correction)
        correction = [" Correction: ", Link(mended.title, mended.id), "."] if mended else ""
        blocks.append(Paragraph([Strong(Link(claim.title, claim.id)), " ", badge(claim.verdict), correction]))
        blocks += [Paragraph(claim.source, "small")] if claim.source else []
    return [Section("Errata", blocks, anchor="part:errata", new_page=len(errata) > 3)] if errata else []


def _reproduction(run: Run) -> Section:
    words = ["bellmark", "report", *run.selection, "--seed", str(run.seed)]
    words += ["--instances", str(run.instances)] if run.instances else []
    words += ["--file", run.file] if run.file else []
    words += [word for model in run.models for word in ("--mdp", model)]
    words += ["--gamma", run.gamma] if run.gamma else []
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    blocks = [
        Paragraph("The same seed and versions give the same results, with any number of workers:"),
        Listing(shlex.join(words)),
        Paragraph("Every counterexample and proof is saved beside this report, and can be rechecked with no search:"),
        Listing("bellmark verify results.json"),
        Paragraph(f"Versions: {versions}.", "small"),
    ]
    return Section("Reproducing this report", blocks, anchor="part:reproducing")
