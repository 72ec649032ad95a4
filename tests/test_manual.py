"""The manual's examples run as they are written, on small files and with short training."""

import io
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import random_lines, write_lines

from ritornel.cli.main import run
from ritornel.models import ngram
from ritornel.models.network.training import settings

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *(f"docs/{name}.md" for name in ("use", "sweeps", "music", "event-logs", "language-models"))]
PAGES += [
    f"docs/{name}.md" for name in ("machines", "explain", "programs", "relations", "memories", "school", "decoding")
]

# What is added to a command to keep it short. None marks one that needs a person or minutes, and has its own tests.
SHORTENED = {
    "reproduce|school (play|teach)": None,
    "school run .*--watch": "--speed 1e9",
    "school run (?!--lesson)": "--lesson quiet",
    "task learn": "--set restarts=1 --set steps=20 --lengths 1-3 --threads 1",
    "train .*--memory": "--set restarts=1 --set steps=20",
    "train .*--label": "--set epochs=1",
    "(train corpus/|crossval tunes/)": "--time-limit 0.1 --threads 1",
    ".*--input": "--set effort=0.5 --threads 1",
    "crossval": "--threads 1",
}


def write_files(folder):
    lines = random_lines(["the", "cat", "sat", "down"])
    for name in "corpus.txt", "train.txt", "valid.txt", "test.txt", "blocks.txt":
        write_lines(folder / name, lines)
    pairs = 'Ada Lovelace,"Lovelace, A."\nAlan Turing,"Turing, A."\nGrace Hopper,"Hopper, G."\nTony Hoare,\nA von B,\n'
    (folder / "names.csv").write_text(f"name,short\n{pairs}")
    (folder / "stimuli.csv").write_text("item,sentence\n1,The cat sat.\n")
    strings = pd.DataFrame({"text": map(" ".join, lines), "label": [len(line) % 2 for line in lines]})
    strings.to_csv(folder / "strings.csv", index=False)
    for name in "corpus", "stimuli", "tunes":
        (folder / name).mkdir()
        tunes = (f"X:{n}\nK:C\nC{''.join(notes)}|\n" for n, notes in enumerate(random_lines("CDEG", 12), 1))
        (folder / name / "tunes.abc").write_text("\n".join(tunes))
    events = [(case, step, f"2012-04-03 16:0{t}:00") for case, line in enumerate(lines) for t, step in enumerate(line)]
    log = pd.DataFrame(events, columns=["CaseID", "ActivityID", "CompleteTimestamp"])
    log = log.assign(Label=log.CaseID % 2, site=log.CaseID % 2, case=log.CaseID, activity=log.ActivityID)
    for name in "history", "today", "labelled", "held-out", "log":
        log.to_csv(folder / f"{name}.csv", index=False)
    for name in "dev", "test":
        (folder / f"{name}.nbest").write_text(f"{name} ||| the cat ||| am=-2 ||| -2\n{name} ||| cat ||| am=-1 ||| -1\n")
    (folder / "references.txt").write_text("dev the cat\ntest the cat\n")
    shutil.copytree(ROOT / "examples", folder / "examples")


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sized = settings._symbol_defaults
    monkeypatch.setattr(settings, "_symbol_defaults", lambda *given: sized(*given) | {"epochs": 1})
    monkeypatch.setattr("ritornel.api.search.families", lambda: [ngram.FAMILY])
    write_files(tmp_path)
    ran = 0
    for language, text in re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        if language == "toml":
            (tmp_path / re.match(r"# (\S+\.toml)", text)[1]).write_text(text)
        elif language == "python":
            exec(text, {"__name__": "example"})
        for piped, command in re.findall(
            r'^(?:echo "(.*)" \| )?ritornel (.*)', text * (language == "sh"), re.MULTILINE
        ):
            added = next((more for pattern, more in SHORTENED.items() if re.match(pattern, command)), "")
            if added is not None:
                monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
                assert run(shlex.split(command, comments=True) + added.split()) == 0, command
                ran += 1
    assert ran


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
