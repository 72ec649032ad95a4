"""A neural learner: Ritornel's next-symbol network with the repeat head, trained a little after every reward."""

import random

import numpy as np
import torch

from ritornel.core.batches import make_batch
from ritornel.core.events import Events
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.checkpoint import copies
from ritornel.models.network.design import Design
from ritornel.models.network.module import Network
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.models.network.training.settings import Settings
from ritornel.models.network.training.updater import Updater
from ritornel.school.channel import decode
from ritornel.school.learners.base import TurnTaker
from ritornel.school.learners.fast.corrections import rank_readers
from ritornel.school.learners.fast.examples import Example
from ritornel.school.learners.fast.readers import Frame

_TURN = 257  # the id between a question and its answer; a byte's id is its value plus one
_LONGEST = 96  # bytes of a question's end, and of an answer
_RECENT = 24
_BATCH, _OLD = 8, 2  # examples in an update, and how many of them are drawn from the whole past
_UPDATES = 2  # after a mistake; a right answer gets one
_RATE = 0.01


class NeuralLearner(TurnTaker):
    """Learns to continue a question with its answer, from rewarded answers and from corrections.

    The network does not find the answer inside a correction: the fast learner's reader does that for it. It takes one
    turn for each question, so it does not use what the world or the library answers.
    """

    def __init__(self, seed: int = 1) -> None:
        super().__init__()
        vocabulary = Vocabulary([*map(chr, range(256)), "<turn>"], closed=True)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = Network(vocabulary, Design(core="gru", relations="repeat", hidden=64, reach=_LONGEST))
        self._updater = Updater(network, {}, Settings(bptt=1 << 30, weight_decay=0), second_beta=0.99)
        self._rng = random.Random(seed)
        self._recent: list[Example] = []  # newest first
        self._answers: dict[Example, str] = {}
        self._frames: set[Frame] = set()
        self._asked: Example | None = None

    def answer(self, heard: str) -> str:
        if self._asked:
            return ""
        self._asked = Example(heard, 0, {})
        lengths = [len(self._answers[example].encode()) for example in self._recent[:8] if example in self._answers]
        self._asked.said = self._continue(heard, min(_LONGEST, 2 * max(lengths, default=0)))
        return self._asked.said

    def judged(self, comment: str, right: bool) -> None:
        example, self._asked = self._asked, None
        if example is None:
            return
        example.right, example.comment = right, "" if right else comment
        example.surprise = not right and len(self._recent) >= 8 and all(old.right for old in self._recent[:8])
        self._recent = [example, *self._recent[: _RECENT - 1]]
        if right:
            self._answers[example] = example.said
        elif comment:
            reader = rank_readers(example, self._recent, self._frames).likely[0][1]
            readings = ((old, reader.read(old.comment)) for old in self._recent[:8] if not old.right)
            self._answers.update((old, answer) for old, answer in readings if answer is not None)
        for old in self._recent if right else ():
            if old.heard == example.heard and example.said and example.said in old.comment:
                before, _, after = old.comment.rpartition(example.said)
                self._frames.add((before, after))
        if example in self._answers:
            for _ in range(1 if right else _UPDATES):
                self._update(example)

    def _continue(self, heard: str, most: int) -> str:
        network = self._updater.network
        predictor = NetworkPredictor(network.vocabulary, network.design, copies(self._updater.weights))
        ids, state, said = np.array([[END, *_question_ids(heard)]]), predictor.initial_state(1), bytearray()
        while len(said) < most:
            prediction, state = predictor(Events(ids, ids >= 0, 0 * ids), state)
            if (ids := prediction.distribution()[:, -1:, :_TURN].argmax(-1)) == END:
                break
            said.append(ids.item() - 1)
        return " ".join(decode(said).split())

    def _update(self, newest: Example) -> None:
        recent = [example for example in self._recent if example in self._answers]
        weights = [0.9**age for age in range(len(recent))]
        batch = [newest, *self._rng.choices(recent, weights, k=_BATCH - _OLD - 1)]
        batch += self._rng.choices(list(self._answers), k=_OLD)
        rows = [(_question_ids(e.heard), [byte + 1 for byte in self._answers[e].encode()[:_LONGEST]]) for e in batch]
        rows.sort(key=lambda row: -len(row[0]) - len(row[1]))
        padded = make_batch(
            [np.array([*asked, *answer, END]) for asked, answer in rows], self._updater.network.vocabulary
        )
        padded.weights[np.arange(padded.mask.shape[1]) < [[len(asked)] for asked, _ in rows]] = 0
        self._updater.scale = 1 / float(padded.weights.sum())
        list(self._updater.learn(padded, lambda: _RATE, np.random.default_rng(0)))


def _question_ids(heard: str) -> list[int]:
    return [*(byte + 1 for byte in heard.encode()[-_LONGEST:]), _TURN]
