"""Parts from outside the package. They are the files of docs/extending.md, as a new contributor would copy them."""

import functools
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import random_lines, write_lines

import ritornel
from ritornel import InputError, extend, registry
from ritornel.cli.main import run
from ritornel.memories import MEMORIES
from ritornel.models.network import CORES
from ritornel.nn import StackRNN
from ritornel.tasks.table import TASKS

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
FILES = {named[1]: block for block in BLOCKS if (named := re.match(r"# (\w+)\.py", block))}
LINES, PROBE = random_lines("abcd", 20, 6), ["a", "x", "b", "x", "c", "a", "d"]
QUICK = {"restarts": 1, "steps": 5, "epochs": 1, "threads": 1}


@pytest.fixture(autouse=True)
def forgetting():
    tables = MEMORIES, CORES, TASKS, registry.ADDED
    before = [dict(table) for table in tables]
    yield
    for table, entries in zip(tables, before, strict=True):
        table.clear()
        table.update(entries)


def example(text):
    exec(text, names := {"__name__": "example"})
    return names


def surprisals(model):
    return model.score([PROBE]).surprisal.tolist()


def check_streams_and_loads(model, path):
    stream = model.stream()
    np.testing.assert_allclose([*map(stream.feed, PROBE), stream.end()], surprisals(model), atol=1e-4)
    model.save(path)
    assert surprisals(ritornel.load(path)) == surprisals(model)


def test_the_example_of_a_trace(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])
    trace = example(BLOCKS[0])["trace"]
    assert trace.inputs == ["<s>", "a", "a", "b", "b"]
    assert (len(trace.hidden), trace.votes) == (5, None)
    assert trace.memory.actions.shape == trace.memory.contents.shape[:2] == (5, 2)


def test_the_example_of_scikit_learn(tmp_path, monkeypatch):
    pytest.importorskip("sklearn")
    monkeypatch.chdir(tmp_path)
    names = example(BLOCKS[1])
    assert names["scores"].min() > 0.9
    assert names["predicted"].tolist() == ["ABA", "ABB"]


@pytest.mark.parametrize("name", ["swap-stack", "symbol-swap-stack"])
class TestANewMemory:
    @pytest.fixture(autouse=True)
    def registered(self, name, forgetting):
        example(FILES["swap_stack"].replace('"swap-stack"', repr(name)))

    @pytest.mark.parametrize("relations", [None, "repeat", "rbp2"])
    def test_it_works_with_relations_and_streams(self, name, relations, tmp_path):
        model = ritornel.train(LINES, memory=name, relations=relations, **QUICK)
        assert (model.info()["memory"], model.info()["relations"]) == (name, relations or "none")
        check_streams_and_loads(model, tmp_path / "model")

    def test_it_works_with_labels(self, name, tmp_path):
        table = pd.DataFrame({"text": LINES, "last": [line[-1] in "ab" for line in LINES]})
        options = QUICK | {"steps": 100, "epochs": 30}
        ritornel.train(table, text="text", label="last", memory=name, **options).save(tmp_path / "model")
        model = ritornel.load(tmp_path / "model")
        assert model.trace(PROBE).memory.name == name
        assert model.evaluate(table)["accuracy"] > 0.9


def test_inside_the_package_a_memory_is_a_file_and_a_line_of_the_table(tmp_path, monkeypatch):
    (tmp_path / "contributed.py").write_text(FILES["swap_stack"].partition("extend.register_memory")[0])
    monkeypatch.syspath_prepend(tmp_path)
    MEMORIES["swap-stack"] = "contributed:SwapStack"
    model = ritornel.train(LINES, memory="swap-stack", relations="repeat", **QUICK)
    assert "swap" in model.trace(PROBE).memory.action_names
    check_streams_and_loads(model, tmp_path / "model")


def test_a_trace_shows_a_new_memory_doing_what_its_class_says():
    example(FILES["swap_stack"])
    model = ritornel.train(LINES, memory="swap-stack", memories=30, **QUICK)
    memory, swaps = model.trace(random_lines("abcd", 1, 60, seed=5)[0]).memory, 0
    for number in range(30):
        cells = []
        for action, contents in zip(memory.actions[:, number], memory.contents[:, number].tolist(), strict=True):
            cells += [-1, -1]
            match memory.action_names[action]:
                case "push":
                    cells.insert(0, contents[0])
                case "pop":
                    del cells[0]
                case "swap":
                    swaps += cells[0] != cells[1]
                    cells[:2] = cells[1::-1]
            assert (cells + [-1] * len(contents))[: len(contents)] == contents
    assert swaps


def test_the_kernel_for_a_new_memory_agrees_with_the_reference():
    example(FILES["swap_stack"])
    found = []
    for backend in "fused", "reference":
        torch.manual_seed(0)
        layer = StackRNN(3, 4, stacks=2, memory="swap-stack", backend=backend)
        (outputs := layer(torch.randn(7, 2, 3))[0]).square().sum().backward()
        found.append([outputs, *(weight.grad for weight in layer.parameters())])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_a_new_core_learns_streams_and_loads(tmp_path):
    example(FILES["leaky"])
    model = ritornel.train([list("abcdefgh")] * 20, model="leaky", layers=2, hidden=16, epochs=40, threads=1)
    assert model.predict("a b c").symbol[0] == "d"
    check_streams_and_loads(model, tmp_path / "model")


@pytest.mark.parametrize(("file", "table", "name"), [("leaky", CORES, "leaky"), ("swap_stack", MEMORIES, "swap-stack")])
def test_loading_names_the_part_that_is_missing(file, table, name, tmp_path):
    example(FILES[file])
    options = {"model": name, "epochs": 1} if table is CORES else {"memory": name, **QUICK}
    ritornel.train(LINES, **options).save(tmp_path / "model")
    del table[name]
    with pytest.raises(InputError, match=f"'{name}'; register it"):
        ritornel.load(tmp_path / "model")


def test_a_new_task_is_listed_and_sampled(capsys):
    example(FILES["triple"])
    assert run(["task", "list"]) == run(["task", "sample", "anb3n", "--lengths", "2", "--count", "1"]) == 0
    assert re.search(r"a\^n b\^3n.*a a b b b b b b\n", capsys.readouterr().out, re.DOTALL)


def test_the_parts_reach_the_command_line_and_its_workers(tmp_path):
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(text)
    write_lines(tmp_path / "corpus.txt", LINES)
    quick = "--set restarts=1 --set steps=5"
    added = f"{quick} --set epochs=1 --threads 2", "--json", f"{quick} --lengths 1-3 --seeds 1-2 --threads 2"
    call = functools.partial(subprocess.run, cwd=tmp_path, capture_output=True, text=True)
    for command, more in zip(re.findall(r"^python (.*)", PAGE, re.MULTILINE), added, strict=True):
        done = call([sys.executable, *shlex.split(f"{command} {more}")])
        assert done.returncode == 0, done.stderr
    example(FILES["leaky"] + FILES["swap_stack"])
    facts = ritornel.load(tmp_path / "mine.model").info()
    assert (facts["model"], facts["memory"], facts["seeds"]) == ("leaky", "swap-stack", [1, 2])


def test_parts_that_no_worker_can_import_run_with_seeds():
    example(FILES["leaky"] + FILES["swap_stack"])
    options = {"model": "leaky", "memory": "swap-stack"} | QUICK
    both = ritornel.train(LINES, seeds=[1, 2], **options | {"threads": 2}).score([PROBE])
    assert both.surprisal[both.seed == 2].tolist() == surprisals(ritornel.train(LINES, seed=2, **options))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("swap_stack", '"swap-stack"', '"stack"', "taken by another memory"),
        ("swap_stack", '"swap-stack"', '"swap stack"', "letters, digits"),
        ("swap_stack", "def ring", "def rings", "defines `ring`"),
        ("swap_stack", "[(distance, 0)]", "[(0, 0)]", "places of its own"),
        ("swap_stack", 'extend.Action("no-op"),', "", "last action must do nothing"),
        ("swap_stack", "move=(1, 0)", "move=(2, 0)", "further than a neighbouring ring"),
        ("swap_stack", "    actions = (", '    settings = {"hiden": 3}\n    actions = (', "did you mean 'hidden'"),
        ("leaky", '"leaky"', '"gru"', "taken by another core"),
        ("leaky", "hidden_size):", "hidden_size, alpha=0.5):", "'alpha' would be taken"),
        ("leaky", "hidden[None]", "hidden", "state must be a tensor"),
        ("leaky", "else state[0]", "else 0 * state[0]", "same in two calls"),
        ("triple", '"anb3n"', '"anbn"', "taken by another task"),
        ("triple", "n + 1)", "5 * n)", "must score at least one"),
    ],
)
def test_a_faulty_part_is_refused(file, old, new, message):
    assert old in FILES[file]
    with pytest.raises(InputError, match=message):
        example(FILES[file].replace(old, new))
    assert not registry.ADDED


def test_running_a_definition_again_replaces_it():
    example(FILES["swap_stack"])
    assert example(FILES["swap_stack"])["SwapStack"] is MEMORIES["swap-stack"]
    with pytest.raises(InputError, match="must be a LengthTask"):
        extend.register_task("anbn")
