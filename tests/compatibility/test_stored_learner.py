"""The files hold the fast learner in formats 1 and 2, after the `LESSONS` on seed 1. Never change them."""

import json
from pathlib import Path

import pytest

from ritornel.rules.programs.storage import restore
from ritornel.school import FastLearner, run
from ritornel.school.learners.fast.examples import Example
from ritornel.school.learners.fast.release_1 import translated
from ritornel.school.learners.fast.scenes import input_names, values
from ritornel.school.learners.fast.templates import Template

STORED = Path(__file__).with_name("learner.json")
each_version = pytest.mark.parametrize("stored", [STORED, STORED.with_name("learner-2.json")], ids=["1", "2"])
LESSONS = ["spell-word", "initials", "colour-of", "spell-the-colour", "exclude", "walk", "look", "told-earlier"]


@each_version
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("spell: ritornel.", "r i t o r n e l."),
        ("What are the initials of one two three?", "ott."),
        ("What colour is the kettle?", "green."),
        ("Spell the colour of the flag.", "r e d."),
        ("exclude: b from a b c.", "a c."),
        ("Walk 2 steps.", "I move forward. I move forward."),
    ],
)
def test_it_gives_the_answers_that_it_gave(stored, question, answer):
    assert FastLearner.load(stored).answer(question) == answer


@each_version
def test_it_makes_no_mistake_in_what_it_was_taught(stored):
    assert [row["mistakes"] for row in run(FastLearner.load(stored), LESSONS)["lessons"]] == [0] * len(LESSONS)


def test_it_opens_whole(tmp_path):
    FastLearner.load(STORED).save(tmp_path / "again.json")
    old, new = json.loads(STORED.read_text()), json.loads((tmp_path / "again.json").read_text())
    for stored in old, new:
        del stored["version"]
        for rule in stored["rules"]:
            del rule["program"]
    assert new == old
    for rule in FastLearner.load(tmp_path / "again.json")._memory.rules:
        assert [rule.answer(example) for example in rule.earned] == [example.said for example in rule.earned]


def test_each_operation_of_the_release_gives_what_it_gave():
    """operations.json has programs as the release stored them, with its values for some messages."""
    recorded = json.loads(STORED.with_name("operations.json").read_text())
    kinds = frozenset({"letters", "digits", ",", "several"})
    template = Template((("go",), (":",), (";",), ()), (kinds,) * 3)
    examples = [Example(heard, 0, recorded["mentions"]) for heard in recorded["heard"]]
    for stored, given in recorded["programs"]:
        program = restore(translated(stored), list(input_names(template)))
        assert json.loads(json.dumps(values(program, template, examples))) == given, stored
