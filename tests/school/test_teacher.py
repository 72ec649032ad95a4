import re

import pytest
from school.school_solvers import Scripted, solver

from ritornel.school import Lesson, Question, run
from ritornel.school.curriculum import Progress
from ritornel.school.learners.base import Learner
from ritornel.school.lessons import LESSONS
from ritornel.school.measures import attend
from ritornel.school.scramble import scrambling
from ritornel.school.teacher import Course, Teacher


class Ping(Lesson):
    def ask(self):
        return Question("ping?", "pong")


def transcript(learner, course, seed=1, questions=None):
    ticks = []
    attend(learner, Teacher(course, seed), lambda _, symbol, reward, said: ticks.append((symbol, reward)), questions)
    return bytes(symbol for symbol, _ in ticks), [(tick, reward) for tick, (_, reward) in enumerate(ticks) if reward]


def test_one_exchange_tick_by_tick():
    heard, rewards = transcript(Scripted([]), Course(Ping), questions=2)
    assert heard == b"ping?        No: pong " * 2 + b" "
    assert rewards == [(22, -1), (44, -1)]
    heard, rewards = transcript(Scripted([(".*", lambda: "pong")]), Course(Ping), questions=1)
    assert heard == b"ping?" + b" " * 16 + b"Good.  "
    assert rewards == [(27, 1)]


def test_what_is_said_over_the_teacher_is_lost():
    class Hasty(Learner):
        def step(self, symbol, reward):
            return dict(zip(b"ping", b"pong", strict=True)).get(symbol, 32)

    assert transcript(Hasty(), Course(Ping), questions=1)[1][0][1] == -1


def test_bits_are_the_bytes_most_significant_first():
    class Silent(Learner):
        takes_bits, tick = True, 0

        def step(self, symbol, reward):
            self.tick += 1
            return int(self.tick % 8 == 3)

    bits, rewards = transcript(Silent(), Course(Ping, bits=True), questions=1)
    assert "".join(map(str, bits)) == "".join(f"{byte:08b}" for byte in b"ping?        No: pong  ")
    assert rewards == [(22 * 8, -1)]


@pytest.mark.parametrize("name", ["spell-word", "two-lookups", "fetch"])
def test_a_learner_of_bytes_passes_in_bits(name):
    assert run(solver(name), name, bits=True)["lessons"][0]["mistakes"] == 0


def test_the_seed_fixes_everything():
    course = Course(["word-map", "look"], curriculum="random", scramble=True, fade=20)
    assert transcript(Scripted([]), course, 3) == transcript(Scripted([]), course, 3)
    assert transcript(Scripted([]), course, 3) != transcript(Scripted([]), course, 4)


def test_questions_are_fresh_across_passes():
    class Few(Lesson):
        def ask(self):
            return Question(str(self.rng.randrange(40)), "")

    asked = []
    teacher, learner = Teacher(Course(Few), 1), Scripted([("(.*)", lambda text: asked.append(text) or "")])
    attend(learner, teacher)
    attend(learner, teacher)
    assert len(set(asked)) == len(asked) == 20


def test_scrambling_changes_every_word_and_the_world_still_understands():
    plain, nonsense = (transcript(Scripted([]), Course("fetch", scramble=on))[0].decode() for on in (False, True))
    pairs = set(zip(re.findall("[A-Za-z]+", plain), re.findall("[A-Za-z]+", nonsense), strict=True))
    assert all(word != other for word, other in pairs)
    assert len(pairs) == len({word for word, _ in pairs}) == len({other for _, other in pairs})

    class Bilingual(Learner):
        inner, (outward, inward) = solver("fetch"), scrambling(1)

        def step(self, symbol, reward):
            return self.outward[self.inner.step(self.inward[symbol], reward)]

    assert run(Bilingual(), "fetch", scramble=True)["passed"] == 1
    assert run(solver("fetch"), "fetch", scramble=True)["passed"] == 0


def test_corrections_fade_and_rewards_do_not():
    heard, rewards = transcript(Scripted([]), Course(Ping, fade=8))
    corrected = [b"pong" in exchange for exchange in heard.split(b"ping?")[1:]]
    assert len(rewards) == 50
    assert corrected[0]
    assert sum(corrected[:10]) >= 4 > sum(corrected[30:])


def outcome(answers, shown=(), **attributes):
    progress = Progress(type("Some", (Ping,), attributes)(None, None, 0))
    for number, right in enumerate(answers):
        assert not progress.finished
        progress.record(right, shown[number] if number < len(shown) else None)
    return "passed" if progress.passed else "failed" if progress.failed else "open", progress.examples


def test_the_pass_rule_at_its_edges():
    assert outcome([False] * 40 + [True] * 10) == ("passed", 40)
    assert outcome([False] * 41 + [True] * 9) == ("failed", 50)
    assert outcome([True] * 19, yes_no=True)[0] == "open"
    assert outcome([True] * 20, yes_no=True) == ("passed", 0)
    assert outcome([False] * 43 + [True] * 10, shown="aab", facts=2) == ("passed", 43)
    assert outcome([False] * 44 + [True] * 9, shown="aab", facts=2)[0] == "failed"
    assert outcome([True] * 12, shown="a" * 12, facts=2)[0] == "open"
    assert outcome([False] * 90, facts=2)[0] == "failed"


def order(curriculum, learner):
    names = []
    teacher = Teacher(Course(["silence", "say-words", "silence-or-speech", "spell-word"], curriculum), 1)
    attend(learner, teacher, lambda _, symbol, reward, said: reward and names.append(teacher.current.lesson.name))
    return names


def test_curricula():
    def able():
        return Scripted(
            [pair for name in ("say-words", "silence-or-speech", "spell-word") for pair in solver(name).script]
        )

    assert order("ordered", able()) == sorted(order("ordered", able()), key=list(LESSONS).index)
    assert len(set(order("random", able())[:12])) == 4
    gated = order("prerequisites", able())
    assert "say-words" not in gated[gated.index("spell-word") :]
    assert set(order("prerequisites", Scripted([]))) == {"silence", "say-words"}


def test_forgetting_is_noticed():
    class Tiring(Scripted):
        count = 0

        def reply(self, heard):
            self.count += 1
            return "pong" * (self.count <= 10)

    results = run(Tiring([]), Ping, forgetting=True, transfer=True)
    assert results["forgotten"] == ["ping"]
    assert results["lessons"][0]["fresh_passed"]
    assert results["reward_per_tick"] == 10 / 270
