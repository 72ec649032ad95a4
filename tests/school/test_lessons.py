import random

import pytest
from school.school_solvers import Scripted, solver

from ritornel.errors import InputError
from ritornel.school import Lesson, Question, run
from ritornel.school.learners.base import RandomLearner
from ritornel.school.lessons import LESSONS, choose_lessons


@pytest.mark.parametrize("name", LESSONS)
def test_a_script_that_hears_only_the_channel_passes(name):
    for seed in (1, 2):
        assert run(solver(name), name, seed=seed)["passed"] == 1


def test_the_random_learner_passes_none():
    assert run(RandomLearner(1))["passed"] == 0


@pytest.mark.parametrize("name", [name for name, lesson in LESSONS.items() if lesson.yes_no])
def test_a_fixed_answer_or_a_coin_passes_no_yes_or_no_lesson(name):
    answers = ("true.", "false.") if name.startswith("mini") else ("yes.", "no.")
    coin = random.Random(1)
    for reply in (lambda: answers[0], lambda: answers[1], lambda: coin.choice(answers)):
        row = run(Scripted([(".*", reply)]), name)["lessons"][0]
        assert not row["passed"]
        assert 0.2 < row["mistakes"] / row["questions"] < 0.8


def test_silence_passes_only_its_own_lesson():
    assert [row["name"] for row in run(Scripted([]))["lessons"] if row["passed"]] == ["silence"]


def test_prerequisites_come_earlier():
    names = list(LESSONS)
    assert all(set(lesson.requires) <= set(names[: names.index(name)]) for name, lesson in LESSONS.items())


def test_lessons_are_chosen_by_name_family_or_class_and_once_each():
    chosen = choose_lessons(["turn", "echo", LESSONS["turn"]])
    assert [lesson.name for lesson in chosen] == ["turn", "echo-character", "echo-phrase"]


def test_a_file_gives_its_own_lessons_in_order(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from ritornel.school import Lesson, Question\n"
        "class _Base(Lesson):\n    def ask(self): return Question('a', 'b')\n"
        "class SecondGo(_Base): pass\nclass First(_Base): name = 'mine'\n",
        encoding="utf-8-sig",
    )
    assert [lesson.name for lesson in choose_lessons(tmp_path / "mine.py")] == ["second-go", "mine"]


class Turn(Lesson):
    def ask(self):
        return ("not", "a question")


class Mute(Lesson):
    def ask(self):
        return Question("a", "b")

    def correct(self, answer, reply):
        pass


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("spel", "did you mean 'spell'"),
        ("absent.py", "no such file"),
        ([], "no lessons"),
        (Lesson, "with an ask method"),
        (["turn", Turn], "two lessons are called 'turn'"),
        (Turn, "ask must return"),
        (Mute, "must return text"),
    ],
)
def test_bad_lessons_are_named(choice, cause):
    with pytest.raises(InputError, match=cause):
        run(Scripted([]), choice)
