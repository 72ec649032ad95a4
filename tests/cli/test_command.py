"""What holds for every command: no input is replaced, no option is ignored, and a refusal leaves no trace."""

import errno
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer.main
from helpers import quick_model, random_lines, write_lines

import ritornel
from ritornel.cli.main import application, run
from ritornel.papers import EXPERIMENTS
from ritornel.papers.request import Request
from ritornel.school import FastLearner


def leaves(command, name=""):
    if not hasattr(command, "commands"):
        return {name.strip(): command}
    return {
        key: leaf for own, child in command.commands.items() for key, leaf in leaves(child, f"{name} {own}").items()
    }


COMMANDS = leaves(typer.main.get_command(application()))

# A command whose last word takes an output, and the files that it reads.
READS = {
    "train texts --valid a.txt --alphabet b.txt --config c.toml -o": "texts/in.txt a.txt b.txt c.toml",
    "train a.txt --init m -o": "m",
    "train t*/*.txt -o": "texts/in.txt",
    "train tunes --skip-bad -o": "tunes/in.abc",
    "score m texts -o": "m texts/in.txt",
    "predict m --data texts -o": "m texts/in.txt",
    "check rule texts -o": "rule texts/in.txt",
    "classify labels a.csv -o": "labels a.csv",
    "crossval texts --alphabet b.txt --config c.toml -o": "texts/in.txt b.txt c.toml",
    "crossval a.txt --init m -o": "m",
    "mix m ngram --tune texts -o": "m ngram texts/in.txt",
    "rescore m a.nbest --references b.txt -o": "m a.nbest b.txt",
    "report m texts -o": "m texts/in.txt",
    "explain m texts -o": "texts/in.txt",
    "apply program a.csv -o": "program a.csv",
    "convert a.arpa": "a.arpa",
    "sweep data.toml -o": "data.toml texts/in.txt a.txt b.txt c.toml",
    "sweep task.toml -o": "c.toml",
    "task learn anbn --config c.toml -o": "c.toml",
    "task learn anbn --config c.png --plot": "c.png",
    "school run --lesson lesson.py --library texts --load pupil -o": "lesson.py texts/in.txt pupil",
    "school run --library texts --save": "texts/in.txt",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    texts = {
        "tunes/in.abc": "X:1\nK:C\nCDE|\n",
        "texts/in.txt": "a b\nb a\n",
        "b.txt": "u a b c d e f g h\n",
        "c.toml": "epochs = 1\n",
        "c.png": "epochs = 1\n",
        "a.nbest": "u ||| a b ||| am=-2 ||| -2\n",
        "data.toml": 'data = "texts"\ntest = "a.txt"\n[fixed]\nalphabet = "b.txt"\nconfig = "c.toml"\n',
        "task.toml": 'task = "ABA"\n[fixed]\nconfig = "c.toml"\n',
        "failing.toml": 'task = "ABA"\n[fixed]\nvocabulary = 0\n',
        "lesson.py": (Path(__file__).parents[2] / "examples" / "plural_lesson.py").read_text("utf-8"),
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    write_lines(folder / "a.txt", random_lines())
    pd.DataFrame({"text": ["a", "b"] * 5, "label": ["x", "y"] * 5}).to_csv(folder / "a.csv")
    quick_model(epochs=1).save(folder / "m")
    quick_model(folder / "a.csv", text="text", label="label", epochs=1).save(folder / "labels")
    ritornel.train(folder / "a.txt", model="ngram").save(folder / "ngram")
    assert run(["convert", str(folder / "ngram"), str(folder / "a.arpa")]) == 0
    ritornel.train(folder / "a.csv", input="text", target="label").save(folder / "program")
    ritornel.train([["a", "b"]] * 20, threads=1).save(folder / "rule")
    FastLearner().save(folder / "pupil")
    return folder


@pytest.fixture
def refusal(folder, monkeypatch, capsys):
    """The message of a command that must be refused, and leave every file and folder as it was."""
    monkeypatch.chdir(folder)

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    def call(line, *more):
        before = contents()
        assert run([*line.split(), *map(str, more)]) == 2
        assert contents() == before
        return capsys.readouterr().err

    return call


@pytest.mark.parametrize(("line", "victim"), [(line, name) for line in READS for name in READS[line].split()])
def test_an_output_never_replaces_an_input(refusal, line, victim):
    assert f"{Path(victim)}: is an input too" in refusal(line, Path(victim))


def test_every_command_that_writes_is_tried():
    writing = {name for name, command in COMMANDS.items() if any(item.name == "output" for item in command.params)}
    untried = {name for name in writing if not any(line.startswith(name) for line in READS)}
    assert untried == {"task sample", "generate", "reproduce"}  # one reads nothing; the others have their own tests


def test_reproduce_never_replaces_its_data(refusal, tmp_path):
    write_lines(tmp_path / "rbp.md", random_lines())
    assert "is an input too" in refusal("reproduce rbp --only table7 --data", tmp_path / "rbp.md", "-o", tmp_path)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_any_name(refusal, folder, tmp_path, link):
    link(folder / "a.txt", tmp_path / "link.txt")
    assert "is an input too" in refusal("score m a.txt -o", tmp_path / "link.txt")
    assert "is an input too" in refusal("score m -o texts/../a.txt", tmp_path)


def test_redirected_standard_input_is_an_input(folder):
    with (folder / "a.txt").open() as file:
        command = [sys.executable, "-m", "ritornel", "score", "m", "-", "-o", "a.txt"]
        done = subprocess.run(command, stdin=file, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "a.txt: is an input too" in done.stderr) == (2, True)


def test_an_output_may_lie_in_a_folder_of_inputs(tmp_path):
    write_lines(tmp_path / "a.txt", random_lines())
    for _ in range(2):
        assert run(["train", str(tmp_path), "--model", "ngram", "-o", str(tmp_path / "a.model")]) == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sweep data.toml -o new --store new", "named twice"),
        ("crossval a.txt -o new --checkpoint ./new", "named twice"),
        ("task learn anbn -o anbn.png", "named twice"),
        ("sweep failing.toml --threads 1 -o new.tsv --store new/jobs", "every job failed"),
        ("crossval a.txt --model ngram --set order=0 --threads 1 --checkpoint new/folds", "order=0"),
        ("reproduce rbp --only table9", "unknown row"),
        ("reproduce ptb -o new/results", "needs --data"),
        ("score m a.txt --lowercase --no-lowercase", "more than once"),
        ("score m a.txt -o one --output=two", "more than once: one, two"),
    ],
)
def test_a_refusal_leaves_nothing_behind(refusal, line, words):
    assert words in refusal(line)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_takes_two_values_and_keeps_one(refusal, name):
    needed = [
        [item.opts[0], "x"] if item.opts[0].startswith("-") else ["x"]
        for item in COMMANDS[name].params
        if item.required
    ]
    for option in COMMANDS[name].params:
        if (flag := option.opts[0]).startswith("-") and not option.multiple and not option.is_flag:
            assert "more than once" in refusal(name, *(word for words in needed for word in words), flag, 1, flag, 2)


def test_wildcards_are_expanded_in_paths_only(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert run(["score", "m", "?.txt", "--by", "sequence", "--tokens", "regex:[a-h]", "--by", "sequence"]) == 0
    assert [*dict.fromkeys(re.findall(r"(?m)^\S+", capsys.readouterr().out))] == ["source", "a.txt", "b.txt"]
    assert run(["generate", "m", "--prefix", "*", "--length", "1"]) == 0
    assert capsys.readouterr().out.startswith("*")


def test_a_pipe_that_closes_as_on_windows_ends_the_command_quietly(monkeypatch, capfd):
    def closed(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr("ritornel.cli.task.print", closed, raising=False)
        with pytest.raises(OSError, match="Invalid argument"):
            run(["task", "list"])
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "dup2", lambda descriptor, _: os.close(descriptor))
        assert run(["task", "list"]) == 1
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["", "task", "school", *COMMANDS])
def test_help_gives_flags_no_type(name, capsys):
    assert run([*name.split(), "--help"]) == 0
    assert re.search(r"--help +Show", text := capsys.readouterr().out)
    assert "bool" not in text


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_help_of_reproduce_lists_every_table_and_part(name, monkeypatch, tmp_path):
    def select(self, rows):
        raise LookupError(*rows)

    module = importlib.import_module(EXPERIMENTS[name])
    monkeypatch.setattr(Request, "select", select)
    monkeypatch.setattr(Request, "require_data", lambda *_: tmp_path)
    for reader in "_files", "read_set":
        monkeypatch.setattr(module, reader, lambda _: None, raising=False)
    with pytest.raises(LookupError) as stopped:
        module.reproduce(Request(tmp_path))
    parts = stopped.value.args
    (listed,) = [text.split() for text in COMMANDS["reproduce"].help.split("\n\n") if text.startswith(f"{name},")]
    assert set((parts[0], parts[-1]) if name == "chomsky" else parts) <= set(listed)
