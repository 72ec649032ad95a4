import ast
import json
from pathlib import Path

import pytest
from rules.programs.planted_languages import Language

import ritornel.school.learners
from ritornel.errors import InputError
from ritornel.school import FastLearner, Lesson, Question, run
from ritornel.school.learners.neural import NeuralLearner
from ritornel.school.lessons import LESSONS

SAMPLE = [
    *(
        "silence",
        "echo-character",
        "say-words",
        "spell-word",
        "repeat-by-digit",
        "secret-character",
        "digit-map-marked",
    ),
    *("long-answers", "next-number", "reverse-words", "exclude", "same-or-different", "count-letters", "colour-of"),
    *("told-earlier", "walk", "look", "pick-up", "where-lives", "mini-repeat"),
]


def test_the_fast_learner_passes_twenty_scrambled_lessons_and_keeps_them():
    results = run(FastLearner(), SAMPLE, scramble=True, forgetting=True)
    assert results["passed"] == 20
    assert results["families_passed"] >= 8
    assert results["median_mistakes"] <= 10
    assert results["forgotten"] == []
    # These two ask the same questions and want different answers: it keeps both tables, and finds which is meant.
    assert all(row["second_mistakes"] <= 2 for row in results["lessons"][6:8])


def test_it_composes_the_rules_that_it_has():
    rows = run(
        FastLearner(), ["spell-word", "colour-of", "owned-by", "colour-of-owned", "spell-the-colour"], transfer=True
    )
    for row in rows["lessons"][3:]:
        assert row["mistakes"] <= 2 < 8 <= row["fresh_mistakes"]


@pytest.mark.parametrize("lesson", ["list-by-colour", "translate"])
def test_it_learns_filters_and_loops(lesson):
    assert run(FastLearner(), ["say-words", lesson], scramble=True)["passed"] == 2


def test_it_learns_a_language_of_commands_and_keeps_it_as_a_skill(tmp_path):
    language = Language(seed=2)

    def mistakes(learner, wording):
        class Commands(Lesson):
            def ask(self):
                ((phrase, meaning),) = language.pairs(1, 0, 2)
                return Question(wording.format(phrase), f"{meaning}.")

        (row,) = run(learner, Commands)["lessons"]
        assert row["passed"]
        return row["mistakes"]

    learner = FastLearner()
    assert 5 <= mistakes(learner, "Play {}.") <= 15
    assert all(f"{word} → {colour}" in learner.rules()[-1] for word, colour in language.plain.items())
    learner.save(tmp_path / "pupil.json")
    learner = FastLearner.load(tmp_path / "pupil.json")
    assert mistakes(learner, "How does {} sound?") <= 3
    language.plain["zub"] = "PINK"
    assert mistakes(learner, "Play {}.") <= 2


def test_it_learns_a_route_case_by_case():
    assert run(FastLearner(), ["turn", "walk", "detour"], seed=1, scramble=True)["passed"] == 3


@pytest.mark.parametrize(
    "wordings",
    [
        ["{answer}"],
        ["nope -> {answer} <- try again"],
        ["you said '{reply}' but I wanted '{answer}'."],
        ["wrong, it was {answer}.", "{answer} is the answer!", "no: {answer}"],
    ],
)
def test_it_finds_the_answer_in_any_wording(wordings):
    class Secret(Lesson):
        facts = 5

        def prepare(self):
            self.table = [(self.word(), self.word()) for _ in range(5)]

        def ask(self):
            key, value = self.deal(self.table)
            return Question(f"[{key}] =>", value, fact=key)

        def correct(self, answer, reply):
            return self.rng.choice(wordings).format(answer=answer, reply=reply)

    assert run(FastLearner(), Secret)["passed"] == 1


def test_it_cannot_pass_what_cannot_be_learned():
    class Noise(Lesson):
        def ask(self):
            return Question(f"guess {self.word()}", self.word())

    assert run(FastLearner(), Noise)["lessons"][0]["mistakes"] >= 49


def test_learners_import_nothing_of_the_lessons_and_name_none():
    folder = Path(ritornel.school.learners.__file__).parent
    for path in folder.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        ours = {module.split(".")[2] for module in imported if module.startswith("ritornel.school")}
        assert ours <= {"learners", "channel"}, path
        assert not {node.value for node in nodes if isinstance(node, ast.Constant)} & set(LESSONS), path


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    learner, path = FastLearner(), tmp_path_factory.mktemp("school") / "learner.json"
    run(learner, ["spell-word", "initials", "colour-of", "spell-the-colour", "exclude", "look"])
    learner.save(path)
    return learner, path


def test_a_loaded_learner_goes_on_as_the_saved_one(taught):
    learner, path = taught
    loaded = FastLearner.load(path)
    assert loaded.rules() == learner.rules()
    lessons = ["spell-word", "spell-the-colour", "look", "which-thing", "initials-of-mirrors"]
    results = run(loaded, lessons)
    assert results == run(learner, lessons)
    assert sum(row["mistakes"] for row in results["lessons"][:3]) == 0


def with_endless_rule(stored):
    stored["rules"][0]["program"] = ["repeat", None, ["constant", "ab"], ["constant", 10**15]]
    return stored


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "not the whole of one"),
        (lambda text: "[]", "is not a saved fast learner"),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "in format 3"),
        (lambda text: json.dumps(json.loads(text) | {"examples": []}), "damaged"),
        (lambda text: text.replace('"join"', '"eval"'), "unknown operation 'eval'"),
        (lambda text: text.replace('"join"', '"upper"'), "damaged"),
        (lambda text: json.dumps(with_endless_rule(json.loads(text))), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(taught, tmp_path, damage, cause):
    (tmp_path / "bad.json").write_text(damage(taught[1].read_text()))
    with pytest.raises(InputError, match=cause):
        FastLearner.load(tmp_path / "bad.json")


def test_the_neural_learner_learns_online():
    class Opposite(Lesson):
        def ask(self):
            key, value = self.deal(["ab", "ba"])
            return Question(key, value, fact=key)

    row = run(NeuralLearner(1), Opposite)["lessons"][0]
    assert row["passed"]
    assert row["mistakes"] >= 2
