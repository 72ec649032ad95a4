"""learner.json is the fast learner as the first release saved it, after the `LESSONS` on seed 1. Never change it."""

import json
from pathlib import Path

import pytest

from ritornel.school import FastLearner, run

STORED = Path(__file__).with_name("learner.json")
LESSONS = ["spell-word", "initials", "colour-of", "spell-the-colour", "exclude", "walk", "look", "told-earlier"]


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
def test_it_gives_the_answers_that_it_gave(question, answer):
    assert FastLearner.load(STORED).answer(question) == answer


def test_it_makes_no_mistake_in_what_it_was_taught():
    assert [row["mistakes"] for row in run(FastLearner.load(STORED), LESSONS)["lessons"]] == [0] * len(LESSONS)


def test_it_opens_whole(tmp_path):
    FastLearner.load(STORED).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(STORED.read_text())
