"""The recipe for `--label`."""

import logging
import math
from collections import Counter
from functools import partial

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ritornel.data.batches import Batch, group_by_length
from ritornel.data.corpus import Corpus
from ritornel.data.reading import as_given
from ritornel.errors import InputError
from ritornel.models.classifier import Classifier, spans_of
from ritornel.training.job import INTERRUPTED, Job
from ritornel.training.keeper import Keeper
from ritornel.training.naive_bayes import add_naive_bayes
from ritornel.training.novelty import hide, rare_chances
from ritornel.training.optimiser import RowAdam
from ritornel.training.progress import Meter
from ritornel.training.relation_settings import RelationSettings, choose, idle_settings, settled
from ritornel.training.runner import digest
from ritornel.training.settings import LoopSettings, by_size

_FEWEST_HELD_OUT = 20  # fewer sequences would choose the stopping point by luck, and are better trained on
_MOST_COUNTS = 20_000_000  # symbols times labels, for naive Bayes
_LOOP = LoopSettings()  # for its setbacks
_CHECKS = 40  # of the validation loss, in a whole run


class Settings(RelationSettings):
    epochs: int = Field(10, ge=1)
    batch: int = Field(256, ge=1)  # symbols in an update; a sequence is never cut
    rate: float = Field(0.01, gt=0)  # AdamW's; it falls linearly to zero over the epochs
    weight_decay: float = Field(0.05, ge=0)
    patience: int = Field(600, ge=1)  # updates without progress before training ends
    holdout: float = Field(0.1, gt=0, lt=1)
    novelty: float = Field(0.4, ge=0, le=1)  # the share of sequences in which common symbols are hidden too


def defaults(corpus: Corpus) -> dict[str, float]:
    count, length = len(corpus), 1 + len(corpus.ids) / len(corpus)
    sequences = min(count, 32 if count < 20_000 else 64)
    updates = by_size(count, {30: 300, 400: 500, 2_000: 1_200, 100_000: 8_000})
    return {
        "hidden": 64,
        "embedding": 32 if len(corpus.ids) < 100_000 else 64,
        "window": int(np.clip(corpus.lengths.max(), 2, 8)),
        "dropout": 0.2,
        "batch": round(sequences * length),
        "epochs": max(2, round(updates * sequences / count)),
        "holdout": round(min(0.1, max(5_000 / count, 0.001)), 3),
    }


def fit(job: Job) -> Classifier:
    core, relations = choose(job, Classifier, "gru", "repeat" if job.structure.model == "auto" else "none")
    _refuse_what_cannot_classify(job, relations)
    labels = _labels(job)
    settings = Settings.parse(settled(job, core, relations, defaults(job.training)))
    bayes = job.structure.model == "auto" and len(job.vocabulary) * len(labels) <= _MOST_COUNTS
    classifier = Classifier(job.vocabulary, labels, core, relations, settings, bayes)
    if job.init is not None:  # the features carry over to other labels; the output layer does not
        afresh = ("evidence",) if job.init.labels == labels else ("evidence", "output.")
        carried = {name: tensor for name, tensor in job.init.state_dict().items() if not name.startswith(afresh)}
        classifier.load_state_dict(carried, strict=False)
    run = _Run(classifier.to(job.device), job, settings)
    job.report |= {"model": core, "relations": relations, "labels": list(map(as_given, labels)), "stopped": run.train()}
    job.report |= {"settings": settings.model_dump(exclude=idle_settings(core, relations)), "curve": run.standing.curve}
    if run.validation is not None:
        if bayes:
            add_naive_bayes(classifier, run.training, run.validation)
        accuracy = np.mean(classifier.log_probabilities(run.validation).argmax(1) == classifier.numbers(run.validation))
        job.report["valid_accuracy"] = float(accuracy)
        if job.progress:
            logging.getLogger("ritornel").info(f"{accuracy:.1%} of {len(run.validation):,} held-out labels are right.")
    return classifier


def _refuse_what_cannot_classify(job: Job, relations: str) -> None:
    if relations == "rbp3":
        raise InputError("rbp3 changes the prediction of the next symbol, and does not go with --label; use rbp2")
    if job.structure.memory != "none":
        raise InputError("--memory does not go with --label")
    if job.reading.continuous:
        raise InputError("--continuous does not go with --label, which belongs to a sequence")


def _labels(job: Job) -> list[str]:
    column = job.reading.label
    for what, corpus in (("training", job.training), ("validation", job.validation)):
        if corpus is not None and len(corpus.labels or ()) != len(corpus):
            missing = len(corpus) - len(corpus.labels or ())
            cause = f"{missing:,} of the {len(corpus):,} {what} sequences have no label"
            raise InputError(f"{cause}; --label {column} needs a table (CSV, TSV, JSON Lines, xlsx) with that column")
    counts = Counter(job.training.labels or ())
    if len(counts) < 2:
        raise InputError(f"column {column!r} holds the single class {next(iter(counts))!r}; a classifier needs two")
    if job.validation is not None and (unknown := set(job.validation.labels or ()) - counts.keys()):
        raise InputError(f"the validation label {min(unknown)!r} does not occur in training")
    if len(counts) == len(job.training) > 10:
        logging.getLogger("ritornel").warning(f"every sequence has a label of its own; is {column!r} the right column?")
    return sorted(counts)


def _split(job: Job, share: float) -> tuple[Corpus, Corpus | None]:
    """Hold out the same share of each class, rounded down, so that a rare class stays in training."""
    if job.validation is not None:
        return job.training, job.validation
    order = np.random.default_rng([job.seed, 0]).permutation(len(job.training))
    labels = job.training.labels or []
    wanted = {label: int(share * count) for label, count in Counter(labels).items()}
    if sum(wanted.values()) < _FEWEST_HELD_OUT:
        return job.training, None
    held = np.zeros(len(order), bool)
    for index in order:
        held[index] = wanted[labels[index]] > 0
        wanted[labels[index]] -= 1
    return job.training.select(np.flatnonzero(~held)), job.training.select(np.flatnonzero(held))


class _Run:
    def __init__(self, classifier: Classifier, job: Job, settings: Settings) -> None:
        self.classifier, self.job, self.settings = classifier, job, settings
        self.training, self.validation = _split(job, settings.holdout)
        self.targets, self.chances = classifier.numbers(self.training), rare_chances(self.training.counts())
        self.parameters = list(classifier.parameters())
        self.optimiser = RowAdam(self.parameters, LoopSettings(weight_decay=settings.weight_decay))
        self.checks = [] if self.validation is None else self._validation_batches(self.validation)
        data = [[corpus.ids, corpus.offsets, corpus.labels] for corpus in (job.training, job.validation) if corpus]
        name = partial(digest, data, repr(job.structure), settings.model_dump(), job.seed)
        self.keeper = Keeper(classifier, self.optimiser, job, name)
        self.standing, self.meter = self.keeper.standing, Meter(job.progress)

    def train(self) -> str:
        """Leaves the best weights in the classifier, and returns why it stopped."""
        with self.meter:
            try:
                stopped = self._epochs()
            except KeyboardInterrupt:
                stopped = INTERRUPTED
        self._validate()
        self.keeper.restore_best()
        return stopped

    def _epochs(self) -> str:
        standing, settings = self.standing, self.settings
        while standing.epoch < settings.epochs:
            groups = self._groups(self.training, np.random.default_rng([self.job.seed, 1, standing.epoch]))
            check_every = max(10, settings.epochs * len(groups) // _CHECKS)
            while standing.group < len(groups):
                done = (standing.epoch + standing.group / len(groups)) / settings.epochs
                finite = self._update(groups[standing.group], done)
                standing.group, standing.updates = standing.group + 1, standing.updates + 1
                if not finite:
                    self.keeper.recover()
                    standing.setbacks += 1
                    if standing.setbacks >= _LOOP.setbacks:
                        return "non-finite loss"
                if self.job.out_of_time():
                    return "time limit"
                if standing.updates % check_every == 0:
                    self._validate()
                    if standing.updates - standing.progress_at >= settings.patience:
                        return "no more progress"
                    self.keeper.save_if_due()
            standing.epoch, standing.group = standing.epoch + 1, 0
        return "finished"

    def _groups(self, corpus: Corpus, rng: np.random.Generator) -> list[np.ndarray]:
        """Training batches ignore length, which may well give the label away."""
        count = math.ceil((len(corpus.ids) + len(corpus)) / self.settings.batch)
        return np.array_split(rng.permutation(len(corpus)), min(count, len(corpus)))

    def _update(self, group: np.ndarray, done: float) -> bool:
        """Says whether the loss and its gradient were finite."""
        rng = np.random.default_rng([self.job.seed, 2, self.standing.updates])
        torch.manual_seed(int(rng.integers(1 << 62)))
        self.classifier.train()
        lengths, loss = self.training.lengths[group] + 1, torch.zeros((), device=self.classifier.device)
        for rows in _without_much_padding(lengths):
            batch = hide(self.training, spans_of(self.training, group[rows]), self.chances, self.settings.novelty, rng)
            loss = loss + self._summed_loss(batch, self.targets[group[rows]]) / len(group)
        total = loss + self.settings.prior * self.classifier.encoder.penalty()
        gradients = [[gradient] for gradient in torch.autograd.grad(total, self.parameters)]
        rate = self.settings.rate * _LOOP.rate_decay**self.standing.setbacks * (1 - done)
        norm = self.optimiser.step([gradients], rate)
        self.meter.update(int(lengths.sum()), loss.item(), done)
        return math.isfinite(norm + loss.item())

    def _summed_loss(self, batch: Batch, targets: np.ndarray) -> Tensor:
        return -self.classifier(batch)[np.arange(len(targets)), targets].sum()

    def _validation_batches(self, corpus: Corpus) -> list[tuple[float, Batch, np.ndarray]]:
        """The sequences as they are, then with symbols hidden, so that a rule that carries over is rewarded."""
        unseen, rng = (self.training.counts() == 0).astype(float), np.random.default_rng(0)
        targets = self.classifier.numbers(corpus)
        return [
            (weight / len(corpus), hide(corpus, spans_of(corpus, group), unseen, share, rng), targets[group])
            for weight, share in ((1.0, 0.0), (self.settings.novelty, 1.0))
            for group in group_by_length(corpus.lengths + 1, 8192, 512)
        ]

    @torch.no_grad()
    def _validate(self) -> None:
        """Keep the weights if they are the best so far; without validation data, the latest are."""
        standing = self.standing
        self.classifier.eval()
        loss = sum(weight * self._summed_loss(batch, targets).item() for weight, batch, targets in self.checks)
        if self.checks and math.isfinite(loss):
            standing.curve.append({"updates": standing.updates, "valid_loss": loss})
        if loss <= standing.best_loss:
            standing.best_loss, standing.progress_at = loss, standing.updates
            self.keeper.keep_as_best()


def _without_much_padding(lengths: np.ndarray) -> list[np.ndarray]:
    """Rows in one batch, or in several of like length if a few long sequences would multiply the work."""
    if lengths.max() * len(lengths) <= max(4096, 3 * lengths.sum()):
        return [np.arange(len(lengths))]
    return group_by_length(lengths, int(lengths.sum()), int(lengths.max()))
