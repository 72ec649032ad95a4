"""The examples of the manual's general pages run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import random_lines, write_lines

from ritornel.cli.main import run
from ritornel.training import neural

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/use.md", "docs/sweeps.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sized = neural.defaults
    monkeypatch.setattr(neural, "defaults", lambda *given: sized(*given) | {"epochs": 1})
    monkeypatch.setattr("ritornel.api.search._ENTRANTS", [{"model": "ngram", "relations": "none", "memory": "none"}])
    for name in "corpus.txt", "test.txt":
        write_lines(tmp_path / name, random_lines(["the", "cat", "sat", "down"]))
    (tmp_path / "stimuli.csv").write_text("item,sentence\n1,The cat sat.\n")
    ran = 0
    for language, text in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        if language == "toml":
            (tmp_path / re.match(r"# (\S+\.toml)", text)[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for command in re.findall(r"^ritornel (.*)", text, re.MULTILINE):
                assert run(shlex.split(command, comments=True)) == 0, command
                ran += 1
    assert ran


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
