"""The network in PyTorch: what is trained, and the reference for `encoder` and `heads`.

    symbol + clues + memory ──► core ──► + memory ──► softmax ──► repeat head's votes ──► memory's votes
                                                  └─► label, or times

rbp1n and rbp1p join their comparison units to the core's input; rbp2, rbp3 and ERBP to the first layer's output.
Each position's are those of the window that ends there, so nothing looks ahead.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, embedding_bag, linear, logsigmoid, one_hot

from ritornel.core.durations import bins
from ritornel.core.events import Outcomes
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.optimiser import Gradients
from ritornel.memories.network import GATE_LIMIT
from ritornel.models.network import CORES, core_arguments
from ritornel.models.network.attributes import Attributes
from ritornel.models.network.design import ATTRIBUTE_GAIN, NO_CORE, TIME_GAIN, Design, excluded_rows
from ritornel.models.network.inputs import Seen
from ritornel.nn.dropout import dropped, locked_dropout
from ritornel.nn.heads.direct import DirectConnections
from ritornel.nn.heads.repeat import RepeatHead, add_votes, votes_at
from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax
from ritornel.nn.relations import ERBP, DRn, DRp, RepetitionEstimator, late_fusion, output_offsets, repetitions
from ritornel.nn.sparse_gradients import collecting
from ritornel.registry import look_up

_CALL = 2_000_000  # what a call of a core costs, in positions times the square of its units
_JOINED = 5  # symbols; the comparisons of a longer window identify a training sequence, which is then learned by heart

CoreStates = tuple[Any, ...]  # for each layer: None, or tensors [1, batch, ...], alone or in a tuple


class Encoded(NamedTuple):
    """At n positions, in order of time."""

    features: Tensor  # [n, width]
    seen: Seen
    rows: np.ndarray  # [n], in the batch
    steps: np.ndarray


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary, design: Design) -> None:
        super().__init__()
        self.vocabulary, self.design, rows = vocabulary, design, len(vocabulary) + 1
        self.cores = nn.ModuleList()
        self.embedding: nn.Parameter | None = None
        self.erbp: ERBP | None = None
        width = design.core_size if design.core == NO_CORE else self._build_encoder(rows)
        if design.labels:
            self.output = nn.Linear(2 * width, len(design.labels))
            self.evidence = nn.Buffer(torch.zeros(rows if design.bayes else 1, len(design.labels)))
        else:
            self._build_heads(rows, width)

    def _build_encoder(self, rows: int) -> int:
        """Returns the width of the features."""
        design, size = self.design, self.design.embedding or self.design.core_size
        if design.clue_sizes:
            self.clues = nn.Parameter((0.3 if design.labels else 0.03) * torch.randn(sum(design.clue_sizes), size))
        if design.repeats:  # so that a position beyond those in training says nothing
            self.clues.data[design.clue_sizes[0] : 2 * design.clue_sizes[0]] = 0
        if (attributes := Attributes(design.columns, design.clock)).names:
            self.values = nn.Parameter(torch.zeros(len(attributes.rows), size))
            self.numbers = nn.Parameter(torch.zeros(attributes.width, size))
        pairs = self._build_comparisons(rows, size) if design.compares else 0
        width, options = size + pairs * (design.relations == "rbp1p"), dict(design) | {"context_size": design.context}
        # One core a layer, so that the dropout between them is the repeatable kind.
        for depth in range(design.layers):
            own = options | {"dropout": 0.0, "window": 1 if depth else design.window, "memory": "stack"}
            arguments = {name: own[name] for name in own.keys() & core_arguments(design.core)}
            self.cores.append(core := look_up(CORES, design.core, "--model")(width, design.hidden, **arguments))
            width = core.output_size + pairs * (depth == 0 and self._joins_late)
        if design.embedding or design.labels or width != size:
            self.embedding = nn.Parameter(0.1 * torch.randn(rows, size))
        if design.memory:  # they start at zero, so that a memory can be added to a trained network
            self.into_core, self.past_core = (nn.Parameter(torch.zeros(n, design.memory.hidden)) for n in (size, width))
        return width

    def _build_comparisons(self, rows: int, size: int) -> int:
        window, relations = self.design.window, self.design.relations
        self.drp = DRp(min(window, _JOINED) if self.design.offsets_logits else window)
        if relations == "rbp1n":  # joining DRn to a one-hot input and embedding the whole is adding its own embedding
            self.drn = DRn(window, rows)
            self.drn_embedding = nn.Parameter(0.1 / self.drp.pairs * torch.randn(self.drp.pairs * rows, size))
        if relations.startswith("erbp"):
            self.erbp = ERBP(window, code := max(8, window), "l1" if relations == "erbp-l1" else "l2")
            # At this scale two codes start as far apart, on average, as two one-hot vectors.
            self.codes = nn.Parameter(math.sqrt(math.pi) / code * torch.randn(rows - 1, code))
        if self.design.offsets_logits:
            self.estimator: nn.Module = RepetitionEstimator(window)
        elif relations == "rbp3":
            into, out = nn.Linear(self.drp.pairs, self.design.hidden), nn.Linear(self.design.hidden, window)
            self.estimator = nn.Sequential(into, nn.ReLU(), out, nn.Tanh())
            self.mixture = nn.Parameter(torch.tensor([0.5, 0.5]))
        return self.drp.pairs

    def _build_heads(self, rows: int, width: int) -> None:
        design, excluded = self.design, excluded_rows(self.vocabulary)
        self.softmax = (
            ClassSoftmax(width, design.row_classes, excluded=excluded, sparse=True, backend=design.backend)
            if design.row_classes
            else FullSoftmax(width, rows, excluded=excluded)
        )
        if not self.vocabulary.closed:
            self.novelty = nn.Linear(width, 1)
        if design.direct:
            self.direct = DirectConnections(round(design.direct * 1e6))
        if design.repeats:
            kinds, reach, longest = self.softmax.class_count, design.reach, design.longest_match
            self.repeat = RepeatHead(width, rows - 1, kinds, reach=reach, longest=longest, backend=design.backend)
        if design.gates and design.memory:
            self.gates = nn.Linear(design.memory.hidden, design.gates)
        if design.time_bins:
            self.time_input, self.time_output = nn.Linear(width, width), nn.Linear(width, sum(design.time_bins))
            self.following = nn.Parameter(torch.zeros(rows, width))

    @property
    def _joins_late(self) -> bool:
        return self.design.compares and self.design.relations not in ("rbp1n", "rbp1p")

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(next(self.parameters()).device)

    def forward(self, seen: Seen, states: CoreStates, lengths: np.ndarray | None = None) -> tuple[Encoded, CoreStates]:
        """Given the rows' `lengths`, longest first, it leaves out padding, and the states of rows that have ended."""
        design, (batch, time) = self.design, seen.ends.shape
        chunks = [(batch, 0, time)] if lengths is None else _chunks(lengths, 0, time, _CALL / design.core_size**2)
        rows = np.concatenate([np.tile(np.arange(count), stop - start) for count, start, stop in chunks])
        steps = np.concatenate([np.arange(start, stop).repeat(count) for count, start, stop in chunks])
        laid = seen.at(rows, steps)
        features = self.tensor(laid.controller)
        if self.cores:
            memory, sizes, outputs = features, [count * (stop - start) for count, start, stop in chunks], []
            parts = (part.split(sizes) for part in (self._inputs(laid, memory), self._comparisons(laid)))
            for (count, start, stop), *own in zip(chunks, *parts, strict=True):
                values, units = (part.unflatten(0, (stop - start, count)) for part in own)
                values, states = self._layers(values, units, states)
                outputs.append(values.flatten(0, 1))
            features = torch.cat(outputs) if len(outputs) > 1 else outputs[0]
            features = features + linear(memory, self.past_core) if design.memory else features
        if lengths is None or (real := steps < lengths[rows]).all():
            return Encoded(features, laid, rows, steps), states
        kept = np.flatnonzero(real)
        return Encoded(features.index_select(0, self.tensor(kept)), laid.at(kept), rows[kept], steps[kept]), states

    def _inputs(self, seen: Seen, memory: Tensor) -> Tensor:
        design, rows = self.design, self.tensor(seen.ids.clip(0, len(self.vocabulary)))
        if self.embedding is None:
            values = embedding(self.softmax.slots[rows], self.softmax.weight, sparse=bool(design.row_classes))
        else:
            values = embedding(rows, self.embedding, sparse=True)
        values = dropped(values, self.training * design.word_dropout, (len(values), 1))
        if design.clue_sizes:
            values = values + embedding_bag(self.tensor(seen.clues), self.clues, mode="sum")
        if design.columns or design.clock:
            rows = embedding_bag(self.tensor(seen.values), self.values, mode="sum")
            values = values + ATTRIBUTE_GAIN * (rows + self.tensor(seen.numbers) @ self.numbers)
        if design.relations == "rbp1n":
            values = values + self.drn.project(
                self.tensor(seen.windows(design.window)), self.drn_embedding, sparse=True
            )
        return values + linear(memory, self.into_core) if design.memory else values

    def _comparisons(self, seen: Seen) -> Tensor:
        if not self.design.compares:
            return torch.empty(len(seen.ends), 0)
        windows, known = self.tensor(seen.windows(self.drp.context)), len(self.vocabulary)
        if self.erbp is None:
            return self.drp(windows)
        # ERBP compares a known symbol's learned code, or a one-hot of a novel one's place in the window.
        first_place = (windows[..., None] == windows[..., None, :]).int().argmax(-1)
        learned = embedding(windows.clamp(0, known - 1), self.codes, sparse=True)
        return self.erbp(torch.where((windows < known)[..., None], learned, one_hot(first_place, self.codes.shape[1])))

    def _layers(self, values: Tensor, units: Tensor, states: CoreStates) -> tuple[Tensor, CoreStates]:
        design, count, finals = self.design, values.shape[1], []
        values = locked_dropout(values, self.training * design.input_dropout, design.gain)
        if design.relations == "rbp1p":
            values = torch.cat([values, units], -1)
        for depth, (core, state) in enumerate(zip(self.cores, states, strict=True)):
            values, state = core(values, each_tensor(lambda part: part[:, :count], state))
            values = locked_dropout(values, self.training * design.dropout)
            values = torch.cat([values, units], -1) if depth == 0 and self._joins_late else values
            finals.append(state)
        return values, tuple(finals)

    def losses(self, encoded: Encoded, targets: np.ndarray, forced: bool | None = None) -> Tensor:
        """-log P(target) at each position. With `forced`, True or False, RBP3's mixture gives its training loss."""
        design, seen, ids = self.design, encoded.seen, self.tensor(targets)
        base = Base(self, seen, encoded.features)
        if design.relations == "rbp3" and not design.offsets_logits and forced is not None:
            truth = repetitions(base.windows, ids)
            log_probs = base.log_prob(targets, truth if forced else base.estimate.detach())
            extra = (base.estimate - truth).square().mean(-1)
        else:
            log_probs, extra = base.log_prob(targets), torch.zeros(())
        if design.repeats:
            places = map(self.tensor, (seen.history, seen.ends, seen.lengths, base.outcomes.oldest))
            log_probs = votes_at(self.repeat, encoded.features, base.rows, *places).mix(log_probs, ids)
        if design.gates:
            held, hit = self.tensor(base.outcomes.possible(seen.tops)), self.tensor(seen.tops == targets[:, None])
            odds = self.gates(self.tensor(seen.controller)).clamp(max=GATE_LIMIT).exp()
            votes = odds * held / (1 + (odds * ~held).sum(1, keepdim=True))
            log_probs = add_votes(log_probs, (votes * hit).sum(1)) - votes.sum(1).log1p()
        return extra - log_probs

    def time_losses(self, features: Tensor, targets: np.ndarray, seconds: np.ndarray) -> Tensor:
        """-log P(bin) at each position: of the wait, with and without its event's symbol, and of the remaining time."""
        assert self.design.clock
        units, edges = self.time_input(features), (self.design.clock.waits, self.design.clock.remaining)
        told = units + embedding(self.tensor(targets.clip(0, len(self.vocabulary))), self.following)
        logits = TIME_GAIN * self.time_output(torch.stack([units, told]).relu())
        (wait, told_wait), (rest, _) = logits.split(self.design.time_bins, -1)
        waited, left = (self.tensor(np.where(s >= 0, bins(e, s), -1)) for e, s in zip(edges, seconds.T, strict=True))
        loss = partial(cross_entropy, ignore_index=-1, reduction="none")
        return (loss(wait, waited) + loss(told_wait, waited)) / 2 + loss(rest, left)

    def label_logits(self, encoded: Encoded, peak: Tensor, lasts: np.ndarray) -> tuple[Tensor, Tensor]:
        """Of the rows that end at the positions `lasts`, without the evidence; and each row's `peak` so far."""
        rows, lasts_ = self.tensor(encoded.rows), self.tensor(lasts)
        peak = peak.scatter_reduce(0, rows[:, None].expand_as(encoded.features), encoded.features, "amax")
        return self.output(torch.cat([encoded.features[lasts_], peak[rows[lasts_]]], -1)), peak

    def gradients(self, loss: Tensor, arrays: bool = True) -> Gradients:
        """As the optimiser takes them: NumPy `arrays` for its kernels, or else tensors."""
        named, found = dict(self.named_parameters()), {}
        with collecting() as collected:
            grads = torch.autograd.grad(loss, list(named.values()), allow_unused=True)
        for (name, parameter), grad in zip(named.items(), grads, strict=True):
            found[name] = terms = list[Any](collected.get(id(parameter), ()))
            if grad is not None and grad.is_sparse:
                rows, values = (whole := grad if arrays else grad.coalesce())._indices()[0], whole._values()
                terms.append((rows.numpy(), values.numpy()) if arrays else (rows, values))
            elif grad is not None:
                terms.append((None, grad.numpy() if arrays else grad))
        return found


class Base:
    """The log probabilities at n positions, before any votes."""

    def __init__(self, network: Network, seen: Seen, features: Tensor) -> None:
        self._network, design, self.outcomes = network, network.design, Outcomes(network.vocabulary, seen.novel_count)
        if design.direct:
            self.rows = network.direct(network.softmax, features, network.tensor(seen.windows(design.direct_order - 1)))
        else:
            self.rows = network.softmax(features)
        self._new_logit = None if network.vocabulary.closed else network.novelty(features)
        if design.relations == "rbp3":
            self._compared = seen.windows(design.window)
            self.windows = network.tensor(self._compared)
            self.estimate = network.estimator(self.windows if design.offsets_logits else network.drp(self.windows))

    def _log_share(self, ids: np.ndarray) -> Tensor:
        offsets, signs = map(self._network.tensor, self.outcomes.share_terms(ids))
        return offsets if self._new_logit is None else offsets + signs.abs() * logsigmoid(signs * self._new_logit)

    def log_prob(self, ids: np.ndarray, repeats: Tensor | None = None) -> Tensor:
        """Of one id [n] at each position. RBP3 mixes in `repeats`, its DRp-out, or else its estimate of that."""
        tensor, outcomes = self._network.tensor, self.outcomes
        if self._network.design.relations != "rbp3":
            return (
                self.rows.log_prob(tensor(ids.clip(0, len(outcomes.vocabulary)))) + self._log_share(ids[:, None])[:, 0]
            )
        chosen = self.distribution(repeats).gather(-1, tensor(outcomes.columns(ids[:, None])))
        return chosen.masked_fill(tensor(~outcomes.possible(ids[:, None])), -math.inf)[:, 0]

    def distribution(self, repeats: Tensor | None = None) -> Tensor:
        tensor, outcomes, known = self._network.tensor, self.outcomes, len(self.outcomes.vocabulary)
        rows, novel = self.rows.log_probs(), outcomes.ids(np.arange(known, outcomes.width))
        log_probs = torch.cat([rows[:, :known], rows[:, known:] + self._log_share(novel)], -1)
        if self._network.design.relations != "rbp3":
            return log_probs
        columns = tensor(np.where(outcomes.possible(self._compared), outcomes.columns(self._compared), -1))
        possible, repeats = tensor(outcomes.possible(outcomes.ids())), self.estimate if repeats is None else repeats
        if self._network.design.offsets_logits:
            return (log_probs + output_offsets(log_probs, columns, repeats)).log_softmax(-1)
        mixed = late_fusion(log_probs.exp(), columns, repeats, self._network.mixture, possible)
        return mixed.masked_fill(~possible, 1).log().masked_fill(~possible, -math.inf)


def each_tensor(change: Any, state: Any) -> Any:
    """`state`, with `change` applied to each tensor in it."""
    if isinstance(state, tuple):
        return tuple(each_tensor(change, part) for part in state)
    return None if state is None else change(state)


def _chunks(lengths: np.ndarray, start: int, stop: int, call: float) -> list[tuple[int, int, int]]:
    """Stretches (rows, start, stop) that cover falling `lengths`, cut where that saves more positions than a `call`."""
    alive = np.count_nonzero(lengths[:, None] > np.arange(start, stop), axis=0)
    saved = (alive[0] - alive) * np.arange(stop - start, 0, -1)
    if saved.max() <= call:
        return [(int(alive[0]), start, stop)]
    cut = start + int(saved.argmax())
    return _chunks(lengths, start, cut, call) + _chunks(lengths, cut, stop, call)
