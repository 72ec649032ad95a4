import io
import json
from pathlib import Path

import pytest

from ritornel.cli.main import run

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "plural_lesson.py")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def school(capsys, *arguments, status=0):
    assert run(["school", *arguments]) == status
    return capsys.readouterr()


def test_run_prints_json_and_writes_a_table_a_plot_and_the_learner(capsys):
    files = ["-o", "t.csv", "--plot", "p.svg", "--save", "l.json"]
    out = school(capsys, "run", "--lesson", EXAMPLE, "--forgetting", "--transfer", "--json", *files).out
    [row] = json.loads(out)["lessons"]
    assert (row["name"], row["passed"], row["second_mistakes"]) == ("plural", True, 0)
    assert 0 < row["examples"] == row["fresh_examples"]
    assert Path("t.csv").read_text(encoding="utf-8-sig").startswith("name,family,passed,examples")
    assert "1 of 1 lessons passed" in Path("p.svg").read_text()
    assert '$1 & "s!"' in school(capsys, "rules", "l.json").out
    assert "plural\tcustom\ttrue\t0\t" in school(capsys, "run", "--lesson", EXAMPLE, "--load", "l.json").out


def test_list(capsys):
    lines = school(capsys, "list").out.splitlines()
    assert len(lines) > 30
    assert "spell-word\tspell\tsay-words\tSpell a word (micro-tasks 9.1 and 9.2)." in lines


def test_watching_shows_the_streams_and_the_map(capsys):
    shown = school(capsys, "run", "--lesson", "pick-up", "--bits", "--watch", "--speed", "1e6").err
    assert all(text in shown for text in ("says  I pick up the", "hears You picked up the", "+1", "carries"))


def test_a_person_plays(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("oops\n" + "\n" * 10))
    out, shown = school(capsys, "play", "--lesson", "silence")
    assert out.startswith("passed 1 of 1 lessons; median mistakes 1;")
    assert "hears Hush." in shown


def test_a_person_teaches_and_it_is_remembered(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("flip cat dog\ndog cat\nflip sun moon\n+\n"))
    assert "answers judged: 2" in school(capsys, "teach", "l.json").out
    monkeypatch.setattr("sys.stdin", io.StringIO("flip wo fé\n"))
    assert "says  fé wo" in school(capsys, "teach", "l.json").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --learner fsat", "did you mean 'fast'"),
        ("run --curriculum easy", "unknown curriculum"),
        ("run --fade 0", "above 0"),
        ("run --learner random --save x", "--save needs --learner fast"),
        ("run --timeout 3", "--timeout needs --learner remote"),
        ("run --learner remote --transfer", "cannot"),
        ("run --learner remote --address tcp://127.0.0.1:* --timeout 0.05", "no learner said hello"),
        ("run --speed 3", "--speed needs --watch"),
        ("run --plot p.doc", "unknown picture format"),
        ("run --load notes.txt -o notes.txt", "an input too"),
        ("run --save no/such/folder.json", "cannot be written"),
        ("run --lesson broken.py", "broken.py, line 4: ZeroDivisionError"),
        ("teach notes.txt", "is not a saved fast learner"),
    ],
)
def test_mistakes_get_one_line(capsys, arguments, cause):
    Path("notes.txt").write_text("precious")
    Path("broken.py").write_text("from ritornel.school import *\nclass A(Lesson):\n  def ask(self):\n    1 / 0\n")
    assert cause in school(capsys, *arguments.split(), status=2).err.splitlines()[-1]
    assert Path("notes.txt").read_text() == "precious"
