"""A small job loads only what it uses. Each runs in a new process, since that is what a user waits for."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
SLOW_TO_LOAD = {"torch", "numba", "pandas"}
PROGRAM = """
import json, sys
from ritornel.cli.main import run

statuses = [run(command) for command in json.loads(sys.argv[1])]
print(json.dumps([statuses, list(sys.modules)]))
"""
RULES = {
    "machine": ["blocks.txt"],
    "counting": ["counting.txt"],
    "pattern": ["shipments.csv", "--text", "order"],
    "grammar": ["menus", "--per-file"],
    "laws": ["orders.csv", "--sequence", "order", "--symbol", "activity"],
}


def modules_after(folder, *commands):
    arguments = json.dumps([list(map(str, command)) for command in commands])
    done = subprocess.run([sys.executable, "-c", PROGRAM, arguments], cwd=folder, capture_output=True, text=True)
    statuses, modules = json.loads(done.stdout.splitlines()[-1])
    assert max(statuses) < 2, done.stderr  # check gives 1 for an exception in the data
    return set(modules)


@pytest.mark.parametrize("kind", RULES)
def test_a_small_rule_needs_neither_pytorch_nor_a_compiler(kind, tmp_path):
    name, *options = RULES[kind]
    data = EXAMPLES / name
    commands = ["train", data, *options, "-o", "m"], ["check", "m", data], ["explain", "m"], ["score", "m", data]
    assert not modules_after(tmp_path, *commands, ["predict", "m"], ["generate", "m"]) & SLOW_TO_LOAD


def test_nor_does_a_program(tmp_path):
    data = EXAMPLES / "customers.csv"
    train = ["train", data, "--input", "customer,ordered", "--target", "reference", "-o", "m"]
    assert not modules_after(tmp_path, train, ["apply", "m", data]) & SLOW_TO_LOAD


def test_nor_does_a_small_ngram(tmp_path):
    data = EXAMPLES / "sentences.txt"
    train = ["train", data, "--model", "ngram", "-o", "m"]
    commands = train, ["convert", "m", "m.arpa"], ["score", "m", data], ["score", "m.arpa", data, "--log10"]
    assert not modules_after(tmp_path, *commands) & SLOW_TO_LOAD
