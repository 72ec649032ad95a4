from dataclasses import replace

import pytest

from ritornel.cli.main import run
from ritornel.errors import InputError
from ritornel.tasks.table import TASKS, find_task
from ritornel.tasks.task import LengthTask, continuation

OWN = LengthTask("xnyn", "x^n y^n", lambda rng, n: continuation("x" * n + "y" * n, n + 1), chance=1 / 3)


def test_a_task_added_at_run_time_is_listed_sampled_and_suggested(monkeypatch, capsys):
    monkeypatch.setitem(TASKS, OWN.name, OWN)
    assert run(["task", "list"]) == 0
    assert capsys.readouterr().out.endswith("xnyn\tx^n y^n\n")
    assert run(["task", "sample", "xnyn", "--count", "2"]) == 0
    assert capsys.readouterr().out == "x y\nx x y y\n"
    with pytest.raises(InputError, match="did you mean 'xnyn'"):
        find_task("xnym")


def test_a_task_under_another_name_than_its_own_is_refused(monkeypatch):
    monkeypatch.setitem(TASKS, "longer", replace(TASKS["anbn"], smallest=5))
    with pytest.raises(InputError, match="is a task called 'anbn'"):
        find_task("longer")
