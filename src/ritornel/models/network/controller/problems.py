"""Training and test examples as flat arrays, from a task or from a user's corpus."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ritornel.core.events import Outcomes
from ritornel.data.vocabulary import END, NovelSymbols, Vocabulary
from ritornel.memories.controller import Controller
from ritornel.tasks import task
from ritornel.tasks.task import Example

NOT_ASKED = -1


class Steps(NamedTuple):
    """Flat in a `Problems`, and [time, batch] in its batches."""

    inputs: np.ndarray  # ids, with the novel symbols numbered within each sequence
    targets: np.ndarray
    scored: np.ndarray
    shares: np.ndarray  # the target's share of its output row
    input_channels: np.ndarray  # for a soft symbol memory: the ids numbered from 0 within each sequence
    target_channels: np.ndarray


class Problems:
    """Sequences in order of size. `inputs`, `targets` and `scored` are those of all the sequences, end to end.

    With `labels`, a target is the number of one, and only a sequence's last step has a target.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        inputs: np.ndarray,
        targets: np.ndarray,
        scored: np.ndarray,
        lengths: np.ndarray,
        sizes: np.ndarray,
        choices: Sequence[int] = (),
        labels: Sequence[str] = (),
    ) -> None:
        self.vocabulary, self.choices, self.labels = vocabulary, list(choices), list(labels)
        starts, order = np.cumsum(lengths) - lengths, np.argsort(sizes, kind="stable")
        self.starts, self.lengths, self.sizes = starts[order], lengths[order], sizes[order]
        owners = np.repeat(np.arange(len(lengths)), lengths)
        shares = np.ones(len(targets)) if labels else _shares(vocabulary, inputs, targets, owners)
        channels = _channels(inputs, np.maximum(targets, 0), owners)
        # The extra step at the end is what padding points to.
        self._steps = Steps(
            np.append(inputs, END).astype(np.int32),
            np.append(targets, NOT_ASKED).astype(np.int32),
            np.append(scored, False),
            np.append(shares, 1).astype(np.float32),
            *(np.append(each, 0).astype(np.int32) for each in channels),
        )

    @property
    def inputs(self) -> np.ndarray:
        return self._steps.inputs

    def outputs(self, controller: Controller) -> tuple[int, int]:
        """How many answers a network needs for these, and how many gates."""
        return (len(self.labels), 0) if self.labels else (len(self.vocabulary) + 1, controller.tops)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, chosen: np.ndarray) -> Steps:
        lengths = self.lengths[chosen]
        time = np.arange(lengths.max())[:, None]
        places = np.where(time < lengths, self.starts[chosen] + time, -1)
        return Steps(*(values.take(places) for values in self._steps))

    def batches(self, most_steps: int) -> Iterator[tuple[np.ndarray, Steps]]:
        """All the sequences, with their indices, in batches of similar length."""
        order, start = np.argsort(-self.lengths, kind="stable"), 0
        while start < len(order):
            chosen = order[start : start + int(np.clip(most_steps // self.lengths[order[start]], 1, 64))]
            start += len(chosen)
            yield chosen, self.batch(chosen)


def _shares(vocabulary: Vocabulary, inputs: np.ndarray, targets: np.ndarray, owners: np.ndarray) -> np.ndarray:
    if targets.max() < len(vocabulary):
        return np.ones(len(targets))
    fence = owners << 32  # starts the running maximum afresh in each sequence
    novel_count = np.maximum.accumulate(np.maximum(inputs - len(vocabulary) + 1, 0) + fence) - fence
    shares = np.exp(Outcomes(vocabulary, novel_count).log_share(targets[:, None]))[:, 0]
    return np.where(targets < len(vocabulary), 1, shares)


def _channels(inputs: np.ndarray, targets: np.ndarray, owners: np.ndarray) -> list[np.ndarray]:
    both = np.tile(owners, 2)
    pairs, ranks = np.unique((both << 32) + np.concatenate([inputs, targets]), return_inverse=True)
    firsts = np.searchsorted(pairs, np.arange(owners[-1] + 1) << 32)
    return np.split(ranks - firsts[both], 2)


def vocabulary_of(examples: Sequence[Example], open_vocabulary: bool) -> Vocabulary:
    """The examples' symbols. If it is open, only those that all examples share: the others are treated as novel."""
    holders = Counter(symbol for example in examples for symbol in {*example.inputs, *example.targets})
    symbols = {symbol for symbol, count in holders.items() if count == len(examples) or not open_vocabulary}
    return Vocabulary(sorted(symbol for symbol in symbols - {task.START, task.END} if symbol is not None))


def of_examples(
    examples: Sequence[Example], sizes: Sequence[int], vocabulary: Vocabulary, choices: Sequence[str] = ()
) -> Problems:
    known: dict[str | None, int] = {**vocabulary.ids, task.START: END, task.END: END, None: NOT_ASKED}  # type: ignore[dict-item]
    inputs: list[int] = []
    targets: list[int] = []
    for example in examples:
        number: Callable[..., int] = vocabulary.stand_in if vocabulary.closed else NovelSymbols(vocabulary).number
        inputs += [known[symbol] if symbol in known else number(symbol) for symbol in example.inputs]
        targets += [known[symbol] if symbol in known else number(symbol) for symbol in example.targets]
    scored = np.concatenate([example.scored for example in examples])
    lengths = np.array([len(example.inputs) for example in examples])
    allowed = [known[symbol] for symbol in choices]
    return Problems(vocabulary, np.array(inputs), np.array(targets), scored, lengths, np.array(sizes), allowed)
