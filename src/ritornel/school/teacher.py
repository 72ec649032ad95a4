"""The teacher: turns lessons into a stream of symbols and rewards, and judges what comes back.

One question, as the learner hears it:

    prompt, silence while the teacher listens (the world and the library answer here), comment, one space

The reward, +1 or -1, comes with the symbol after that space, as in CommAI-env. What the learner says while the teacher
is talking is lost.
"""

import random
import re
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from itertools import islice

from ritornel.errors import InputError, unknown_name
from ritornel.files import AnyPath
from ritornel.school.channel import PATIENCE, PAUSE, SILENCE, decode
from ritornel.school.curriculum import CURRICULA, Progress
from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons import LessonChoices, choose_lessons
from ritornel.school.lessons.lookups import invent_library
from ritornel.school.library import Library
from ritornel.school.scramble import scrambling
from ritornel.school.world import World

_FULL_STOP = ord(".")
_LONG_GAP = re.compile(f" {{{PAUSE},}}")
#: Bytes that a learner may say beyond twice the teacher's own answer, before it is cut off.
_SPARE_TIME = 120
_REDRAWS = 20
_PLAIN = bytes(range(256))

_Tick = tuple[int, int]  # a symbol and a reward
_Heard = tuple[str, list[str], int]  # a reply, the commands that were carried out, and the bytes that it all took
#: Yields each tick, and is sent the learner's symbol.
Ticks = Generator[_Tick, int, None]


@dataclass(frozen=True)
class Course:
    """What is taught and how; `ritornel.school.run` describes each field."""

    lessons: LessonChoices = None
    curriculum: str = "ordered"
    scramble: bool = False
    fade: float | None = None
    bits: bool = False
    library: AnyPath | None = None

    def __post_init__(self) -> None:
        if self.curriculum not in CURRICULA:
            raise unknown_name("curriculum", self.curriculum, CURRICULA)
        if self.fade is not None and not self.fade > 0:
            raise InputError(f"fade is a number of questions above 0, not {self.fade}")
        object.__setattr__(self, "lessons", choose_lessons(self.lessons))


class Teacher:
    """Gives a course. Each call of `ticks` is a new pass over it, with the same secrets and new questions."""

    def __init__(self, course: Course, seed: int) -> None:
        library = invent_library(seed) if course.library is None else Library.read(course.library)
        self._course = course
        # A lesson's questions depend on the seed and its name alone, so it is the same lesson alone or after others.
        self._lessons = [
            kind(random.Random(f"{seed} {kind.name}"), library, seed) for kind in choose_lessons(course.lessons)
        ]
        self._rng = random.Random(f"{seed} teacher")
        self._outward, self._inward = scrambling(seed) if course.scramble else (_PLAIN, _PLAIN)
        self._asked: set[tuple[str, str, str]] = set()
        self.progress: list[Progress] = []
        self.current: Progress | None = None
        self.world: World | None = None
        self.finished = False

    def ticks(self, questions: int | None = None) -> Ticks:
        """One pass, or its first few `questions`. `finished` is set as the last tick is given."""
        self.progress = [Progress(lesson) for lesson in self._lessons]
        self.finished = False
        stream = self._bytes(questions)
        return self._bits(stream) if self._course.bits else stream

    def drop_unpassed(self) -> None:
        """Leave out of later passes the lessons that the last one did not pass."""
        self._lessons = [progress.lesson for progress in self.progress if progress.passed]

    def _bits(self, stream: Ticks) -> Ticks:
        symbol, reward = next(stream)
        while True:
            last, self.finished, said = self.finished, False, 0
            for shift in range(7, -1, -1):
                self.finished = last and shift == 0
                said = said << 1 | (yield symbol >> shift & 1, reward if shift == 7 else 0)
            if last:
                return
            symbol, reward = stream.send(said)

    def _bytes(self, questions: int | None) -> Ticks:
        reward = 0
        for progress in islice(CURRICULA[self._course.curriculum](self.progress, self._rng), questions):
            self.current = progress
            reward = yield from self._examine(progress, reward)
        self.finished = True
        yield SILENCE, reward

    def _examine(self, progress: Progress, reward: int) -> Generator[_Tick, int, int]:
        """Ask one question, with the `reward` for the last on its first symbol. Returns the reward for this one."""
        lesson = progress.lesson
        question = self._draw(lesson)
        self.world = question.world
        prompt = self._encode(question.prompt) or b" "
        for symbol in prompt:
            said = yield symbol, reward
            reward = 0
        reply, commands, waited = yield from self._listen(lesson, question, said)

        answer = question.answer.strip()
        right = bool(question.accepts(reply)) if question.accepts else reply == answer
        fade = self._course.fade
        told = right or fade is None or self._rng.random() < 0.5 ** (progress.questions / fade)
        missed = (step for step in question.steps if step not in " ".join(commands))
        comment = lesson.praise(answer) if right else lesson.correct(next(missed, answer), reply)
        if not isinstance(comment, str):
            raise InputError(f"lesson {lesson.name}: praise and correct must return text, not {comment!r}")
        closing = self._encode(comment if told else "") + b" "
        for symbol in closing:
            yield symbol, 0
        progress.ticks += (len(prompt) + waited + len(closing)) * (8 if self._course.bits else 1)
        progress.record(right, question.fact if told else None)
        return 1 if right else -1

    def _listen(self, lesson: Lesson, question: Question, said: int) -> Generator[_Tick, int, _Heard]:
        time_left = _SPARE_TIME + 2 * len("".join((question.answer, *question.steps)).encode())
        reply, sentence, commands = bytearray(), bytearray(), []
        waiting: deque[int] = deque()
        quiet = waited = 0
        while True:
            if time_left > 0:
                sentence.append(said)
                if said == _FULL_STOP:
                    words = sentence.translate(self._inward)
                    command = decode(words).strip()
                    response = (self.world and self.world.respond(command)) or lesson.library.respond(command)
                    if response:
                        commands.append(command)
                        waiting.extend((b" " if waiting else b"") + self._encode(response))
                    else:
                        reply += words
                    sentence.clear()
            talking = time_left > 0 and said != SILENCE
            quiet = 0 if waiting or talking else quiet + 1
            if quiet > PATIENCE or (time_left <= 0 and not waiting):
                return decode(reply + sentence.translate(self._inward)).strip(), commands, waited
            # Waiting for a long answer from the library costs the learner none of its time.
            time_left -= talking or not waiting
            waited += 1
            said = yield waiting.popleft() if waiting else SILENCE, 0

    def _draw(self, lesson: Lesson) -> Question:
        """A question not asked before, where the lesson has one to give. Those about secrets must come round again."""
        for _ in range(_REDRAWS):
            question = lesson.ask()
            match question:
                case Question(prompt=str(prompt), answer=str(answer)):
                    instance = (lesson.name, prompt, answer)
                case _:
                    raise InputError(f"lesson {lesson.name}: ask must return Question(text, text), not {question!r}")
            if not lesson.fresh or question.fact is not None or instance not in self._asked:
                break
        self._asked.add(instance)
        return question

    def _encode(self, text: str) -> bytes:
        return _LONG_GAP.sub(" " * (PAUSE - 1), text.strip()).encode().translate(self._outward)
