"""What a learner is, and the two adapters that most learners want: bytes from bits, and turns from bytes."""

import random
from abc import ABC, abstractmethod
from collections import deque
from typing import ClassVar

from ritornel.school.channel import PAUSE, SILENCE, decode


class Learner(ABC):
    """Hears a symbol and a reward on every tick, and says a symbol. Subclass this and write `step`.

    Attributes:
        takes_bits: On a course in bits, `step` still gets and gives whole bytes unless this is set.
    """

    takes_bits: ClassVar[bool] = False

    @abstractmethod
    def step(self, symbol: int, reward: int) -> int:
        """The symbol to say on this tick. Silence is the space, 32.

        Args:
            symbol: The byte heard, or the bit.
            reward: -1, 0 or 1, for what came before this symbol.
        """


class RandomLearner(Learner):
    """Says printable ASCII characters at random."""

    def __init__(self, seed: int = 1) -> None:
        self._rng = random.Random(seed)

    def step(self, symbol: int, reward: int) -> int:
        return SILENCE + int(self._rng.random() * 95)


class OverBits(Learner):
    """Lets a learner of bytes attend a course in bits, most significant first. It speaks one byte late."""

    takes_bits = True

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._heard = self._count = self._reward = 0
        self._saying = SILENCE

    def step(self, symbol: int, reward: int) -> int:
        self._heard = self._heard << 1 | symbol
        self._reward += reward
        self._count += 1
        bit = self._saying >> (8 - self._count) & 1
        if self._count == 8:
            self._saying = self._learner.step(self._heard, self._reward)
            self._heard = self._count = self._reward = 0
        return bit


class TurnTaker(Learner):
    """A learner that speaks when the input pauses, and takes what it heard last before a reward as a comment."""

    def __init__(self) -> None:
        self._heard = bytearray()
        self._saying: deque[int] = deque()
        self._quiet = 0
        self._has_spoken = False

    @abstractmethod
    def answer(self, heard: str) -> str:
        """What to say when the input pauses. Called again before `judged` if the answer drew a response.

        Args:
            heard: The question, or the response of the world or the library.
        """

    @abstractmethod
    def judged(self, comment: str, right: bool) -> None:
        """Learn from the reward for the answers given since the last one.

        Args:
            comment: What the teacher said last. After a mistake, the right answer may be anywhere in it.
            right: Whether the reward was positive.
        """

    def step(self, symbol: int, reward: int) -> int:
        if reward:
            self.judged(self._take(), reward > 0)
            self._saying.clear()
            self._has_spoken, self._quiet = False, 0
        self._heard.append(symbol)
        self._quiet = self._quiet + 1 if symbol == SILENCE and not self._saying else 0
        if self._quiet == PAUSE:
            heard = self._take()
            if heard or not self._has_spoken:
                self._saying.extend(self.answer(heard).encode())
                self._has_spoken = True
        return self._saying.popleft() if self._saying else SILENCE

    def _take(self) -> str:
        heard = decode(self._heard).strip()
        self._heard.clear()
        return heard
