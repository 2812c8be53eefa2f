"""Runs the examples in the README and the docs. The blocks of a page share a folder and a namespace."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text(encoding="utf-8")
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_commands(block, bellmark):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["bellmark"]:
            redirected = words[-2] == ">"
            run = bellmark(*words[1 : -2 if redirected else None])
            may_be_negative = words[1] in ("decide", "step-size")
            assert run.status in ((0, 1) if may_be_negative else (0,)), (line, run.err)
            if redirected:
                Path(words[-1]).write_text(run.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, bellmark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for file, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "sh":
            run_commands(block, bellmark)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)[^)]*\)", prose):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("transcript", re.findall(r"^\$ bellmark (.*?)\n(?:\n|```)", README, re.MULTILINE | re.DOTALL))
def test_the_readme_shows_what_is_printed(transcript, bellmark):
    command, *shown = transcript.splitlines()
    printed = iter(bellmark(*shlex.split(command)).out.splitlines())
    starts = [re.split(r"-?\d", line)[0] for line in shown if line != "..."]  # a witness may vary with the processor
    assert all(any(line.startswith(start) for line in printed) for start in starts)
