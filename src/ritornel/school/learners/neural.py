"""A neural learner: Ritornel's next-symbol network with the repeat head, trained a little after every reward."""

import random

import torch
from torch.nn.utils.rnn import pad_sequence

from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.neural import Network, NeuralPredictor
from ritornel.models.prediction import Events
from ritornel.school.channel import decode
from ritornel.school.learners.base import TurnTaker
from ritornel.school.learners.fast.corrections import Frame, rank_readers
from ritornel.school.learners.fast.examples import Example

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
            self._network = NeuralPredictor(vocabulary, "gru", "repeat", Network(hidden=64, reach=_LONGEST))
        self._optimiser = torch.optim.Adam(self._network.parameters(), lr=_RATE, betas=(0.9, 0.99), fused=True)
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

    @torch.no_grad()
    def _continue(self, heard: str, most: int) -> str:
        ids, state, said = _question_ids(heard), self._network.initial_state(1), bytearray()
        while len(said) < most:
            prediction, state = self._network(_events(torch.tensor([ids])), state)
            ids = [int(prediction.distribution()[0, -1, :_TURN].argmax())]
            if ids == [END]:
                break
            said.append(ids[0] - 1)
        return " ".join(decode(said).split())

    def _update(self, newest: Example) -> None:
        recent = [example for example in self._recent if example in self._answers]
        weights = [0.9**age for age in range(len(recent))]
        batch = [newest, *self._rng.choices(recent, weights, k=_BATCH - _OLD - 1)]
        batch += self._rng.choices(list(self._answers), k=_OLD)
        rows = [(_question_ids(e.heard), [byte + 1 for byte in self._answers[e].encode()[:_LONGEST]]) for e in batch]
        ids = pad_sequence([torch.tensor([*asked, *answer, END]) for asked, answer in rows], batch_first=True)
        places = torch.arange(ids.shape[1] - 1)
        starts = torch.tensor([[len(asked) - 1] for asked, _ in rows])
        mask = places < torch.tensor([[len(asked) + len(answer)] for asked, answer in rows])
        prediction, _ = self._network(_events(ids[:, :-1], mask), self._network.initial_state(len(batch)))
        loss = -prediction.log_prob(ids[:, 1:, None])[..., 0][mask & (places >= starts)].mean()
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()


def _question_ids(heard: str) -> list[int]:
    return [END, *(byte + 1 for byte in heard.encode()[-_LONGEST:]), _TURN]


def _events(ids: torch.Tensor, mask: torch.Tensor | None = None) -> Events:
    return Events(ids, torch.ones_like(ids, dtype=torch.bool) if mask is None else mask, torch.zeros_like(ids))
