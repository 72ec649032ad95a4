"""The manual's examples run as they are written, on small files and with short training."""

import io
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer
from helpers import random_lines, write_lines

from ritornel.cli.main import application, run
from ritornel.models import ngram
from ritornel.models.network.training import settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r'(?:echo "(.*)" \| )?ritornel (.*)')
WITHOUT_EXAMPLES = {"architecture.md", "commands.md", "reference.md", "results.md"}
TESTED_ELSEWHERE = {"extending.md"}  # by test_extend.py

# What is added to a command to keep it short. None marks one that needs a person or minutes, and has its own tests.
SHORTENED = {
    "reproduce|school (play|teach)": None,
    "school run .*--watch": "--speed 1e9",
    "school run (?!--lesson)": "--lesson quiet",
    "task learn": "--set restarts=1 --set steps=20 --lengths 1-3 --threads 1",
    "train .*--memory": "--set restarts=1 --set steps=20",
    "train .*--label": "--set epochs=1",
    ".*--input": "--set effort=0.5 --threads 1",
    "crossval": "--threads 1",
}


def write_files(folder):
    """The examples, and stand-ins for the files that a page calls the reader's own."""
    lines = random_lines(["the", "cat", "sat", "down"])
    for name in "corpus.txt", "train.txt":
        write_lines(folder / name, lines)
    for name in "valid.txt", "test.txt":
        write_lines(folder / name, lines[::-1])
    pairs = 'Ada Lovelace,"Lovelace, A."\nAlan Turing,"Turing, A."\nGrace Hopper,"Hopper, G."\nTony Hoare,\nA von B,\n'
    (folder / "names.csv").write_text(f"name,short\n{pairs}")
    events = [(case, step, f"2012-04-03 16:0{t}:00") for case, line in enumerate(lines) for t, step in enumerate(line)]
    log = pd.DataFrame(events, columns=["CaseID", "ActivityID", "CompleteTimestamp"])
    log = log.assign(Label=log.CaseID % 2, site=log.CaseID % 2, case=log.CaseID, activity=log.ActivityID)
    for name in "history", "today", "labelled", "held-out", "log":
        log.to_csv(folder / f"{name}.csv", index=False)
    for name in "dev", "test":
        (folder / f"{name}.nbest").write_text(f"{name} ||| the cat ||| am=-2 ||| -2\n{name} ||| cat ||| am=-1 ||| -1\n")
    (folder / "references.txt").write_text("dev the cat\ntest the cat\n")
    shutil.copytree(ROOT / "examples", folder / "examples")


def run_line(line, monkeypatch, added=""):
    piped, command = COMMAND.fullmatch(line).groups("")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    status = run(shlex.split(command, comments=True) + added.split())
    assert status in ((0, 1) if command.startswith("check") else (0,)), command


def run_shortened(text, monkeypatch):
    for line in text.splitlines():
        if found := COMMAND.fullmatch(line):
            added = next((more for pattern, more in SHORTENED.items() if re.match(pattern, found[2])), "")
            if added is not None:
                run_line(line, monkeypatch, added)


def shows(shown, printed):
    """Whether a page's output is part of the real one, white space aside. `...` stands for anything."""
    pieces = ["".join(piece.split()) for piece in shown.split("...")]
    return re.search(".*".join(map(re.escape, pieces)), "".join(printed.split())) is not None


def run_session(text, monkeypatch, capsys):
    """Each command after a `$` runs in full, and prints what stands below it, if anything does."""
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        capsys.readouterr()
        run_line(line, monkeypatch)
        output, messages = capsys.readouterr()
        assert shows(shown, messages + output), (line, messages + output)


def shorten_training(monkeypatch):
    sized = settings._symbol_defaults
    monkeypatch.setattr(settings, "_symbol_defaults", lambda *given: sized(*given) | {"epochs": 1})
    monkeypatch.setattr("ritornel.api.search.families", lambda: [ngram.FAMILY])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name not in WITHOUT_EXAMPLES | TESTED_ELSEWHERE], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)
    blocks = BLOCK.findall(page.read_text("utf-8"))
    assert any(language in ("sh", "console") for language, _ in blocks)
    for language, text in blocks:
        with monkeypatch.context() as patches:
            if language == "console":
                run_session(text, patches, capsys)
            elif language == "sh":
                shorten_training(patches)
                run_shortened(text, patches)
            elif language == "python":
                shorten_training(patches)
                exec(text, {"__name__": "example"})
            elif language == "toml":
                (tmp_path / re.match(r"# (\S+\.toml)", text)[1]).write_text(text)


def test_output_that_differs_is_noticed():
    assert shows("a  b\n...\n1.2...", "a\tb\nc\n1.25\n")
    assert not shows("a  b\n...\n1.2...", "a\tb\nc\n1.35\n")
    assert not shows("a\nc", "a\nb\nc\n")


def test_the_index_has_every_command():
    commands = set()
    for name, command in typer.main.get_command(application()).commands.items():
        parts = getattr(command, "commands", ())
        commands |= {f"{name} {part}" for part in parts} or {name}
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "commands.md").read_text("utf-8"), re.MULTILINE)
    assert set(re.findall(r"`(.*?)`", " ".join(first_cells))) == commands


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    titles = (re.sub(r"\]\(.*?\)", "", heading).lower() for heading in headings)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md", *(ROOT / "benchmarks" / "results").glob("*.md")]:
        prose = re.sub(r"`.*?`", "", BLOCK.sub("", page.read_text("utf-8")))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
