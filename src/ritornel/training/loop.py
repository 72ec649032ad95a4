"""The gradient loop: validation, rate decay, early stopping, the time limit, and recovery."""

import itertools
import math
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from ritornel.data.corpus import Corpus
from ritornel.models.predictor import Predictor
from ritornel.training.job import INTERRUPTED, Job
from ritornel.training.keeper import Keeper, weights_of
from ritornel.training.learner import Learner, Loss, log_loss, shard_count, spreading
from ritornel.training.plan import Plan, validation_batches
from ritornel.training.progress import Meter
from ritornel.training.runner import digest
from ritornel.training.settings import LoopSettings

_WARM_UP = 20  # updates
_FEWEST_UPDATES, _MOST_SYMBOLS = 8, 2_000_000  # between checks, which otherwise come once an epoch
_REAL_PROGRESS = 0.001  # bits


def fit(
    predictor: Predictor,
    job: Job,
    settings: LoopSettings,
    loss: Loss = log_loss,
    parallel: bool = False,
    learner: type[Learner] = Learner,
) -> None:
    """Train `predictor` in place, leave it with its best weights, and fill in `job.report`.

    `parallel` allows several threads to run it at once: its noise must then come from `nn.dropout`.
    """
    predictor.to(job.device)
    initial = weights_of(predictor)
    shards = shard_count(job.threads, settings) if parallel and job.device == "cpu" else 1
    with spreading(shards, job.threads) as spread:
        run = _Run(learner(predictor, settings, loss, shards, spread), job)
        stopped = run.train()
        if settings.refit and job.validation is None and stopped in ("finished", "no more progress"):
            predictor.load_state_dict(initial)
            stopped = _repeat(learner(predictor, settings, loss, shards, spread), job, run.best_rates()) or stopped
            if stopped not in ("finished", "no more progress"):
                predictor.load_state_dict(run.keeper.best)
    predictor.cpu().eval()
    job.report |= {"settings": settings.model_dump(), "stopped": stopped, "curve": run.standing.curve}
    job.report["symbols_per_second"] = round(run.meter.speed)
    if math.isfinite(run.standing.best_bits):
        job.report["valid_bits"] = run.standing.best_bits


def _repeat(learner: Learner, job: Job, rates: list[float]) -> str | None:
    """Make the same updates again on all the data, which a small corpus cannot spare. Says why, if it cannot finish."""
    plan, upcoming = Plan(job.training, learner.settings, job.seed), iter(rates)
    rng = np.random.default_rng([job.seed, 3])
    batches = (plan.batch(group, rng) for epoch in itertools.count() for group in plan.groups(epoch))
    updates = (update for batch in batches for update in learner.updates(batch, upcoming.__next__, rng))
    try:
        with Meter(job.progress, "on all data") as meter:
            for count, (symbols, loss) in enumerate(itertools.islice(updates, len(rates)), 1):
                meter.update(symbols, loss, count / len(rates))
                if job.out_of_time() or not math.isfinite(loss):
                    return "time limit" if math.isfinite(loss) else "non-finite loss"
    except KeyboardInterrupt:
        return INTERRUPTED
    return None


class _Run:
    def __init__(self, learner: Learner, job: Job) -> None:
        self.learner, self.job, self.settings = learner, job, learner.settings
        training, validation = job.split(self.settings.holdout)
        if not len(training.ids) or not len(validation.ids):  # a single symbol cannot be split
            training = validation = job.training
        self.plan = Plan(training, self.settings, job.seed)
        self._prepare_validation(training, validation)
        self.planned, self.meter, self.hurried = self.settings.epochs * len(training.ids), Meter(job.progress), False
        data = training.ids, training.offsets, validation.ids
        # Checkpoints that were made before there was a setting for the momentum must still be recognised.
        settings = self.settings.model_dump(exclude={"momentum"} if self.settings.momentum == 0.9 else None)
        name = partial(digest, *data, repr(job.structure), settings, job.seed, learner.shards)
        self.keeper = Keeper(learner.predictor, learner.optimiser, job, name)
        self.standing, self.started = self.keeper.standing, time.monotonic()

    def _prepare_validation(self, training: Corpus, validation: Corpus) -> None:
        # What only the held-out share contains is as new to the model as a novel symbol, and is judged as one.
        unseen = (training.counts() == 0) * float(self.job.validation is None)
        self.plain = validation_batches(validation, unseen, 0.0)
        # Selection should also reward rules that carry over to novel symbols, which plain data may never show.
        hides = self.settings.novelty >= 0.05 and not self.job.vocabulary.closed
        self.hidden = validation_batches(validation, unseen, 1.0) if hides else []

    def best_rates(self) -> list[float]:
        return self.standing.rates[: self.standing.best_rates]

    def train(self) -> str:
        """Returns why it stopped."""
        with self.meter:
            try:
                stopped = self._epochs()
            except KeyboardInterrupt:
                stopped = INTERRUPTED
            if stopped in (INTERRUPTED, "time limit"):
                self._validate()
        self.keeper.restore_best()
        return "time limit" if self.hurried and stopped == "finished" else stopped

    def _groups(self) -> Iterator[tuple[np.ndarray, bool]]:
        standing = self.standing
        while standing.epoch < self.settings.epochs:
            groups = self.plan.groups(standing.epoch)
            while standing.group < len(groups):
                standing.group += 1
                yield groups[standing.group - 1], standing.group == len(groups)
            standing.epoch, standing.group = standing.epoch + 1, 0

    def _epochs(self) -> str:
        standing = self.standing
        checked_updates, checked_symbols = standing.updates, standing.symbols
        for group, ends_epoch in self._groups():
            rng = np.random.default_rng([self.job.seed, 2, standing.epoch, standing.group])
            for symbols, loss in self.learner.updates(self.plan.batch(group, rng), self._rate, rng):
                standing.symbols, standing.updates = standing.symbols + symbols, standing.updates + 1
                if not math.isfinite(loss):
                    self.keeper.recover()
                    if not self._set_back():
                        return "non-finite loss"
                    break
                self.meter.update(symbols, loss, self._done())
                if self.job.out_of_time():
                    return "time limit"
                if self.settings.epochs % 1 and standing.symbols >= self.planned:
                    self._validate()
                    return "finished"
            due = ends_epoch and standing.updates - checked_updates >= _FEWEST_UPDATES
            if due or standing.symbols - checked_symbols >= _MOST_SYMBOLS:
                checked_updates, checked_symbols = standing.updates, standing.symbols
                stale = not self._validate() and standing.updates - standing.progress_at >= self.settings.patience
                if stale and not self._set_back():
                    return "no more progress"
                self.keeper.save_if_due()
        if standing.updates > checked_updates:
            self._validate()
        return "finished"

    def _done(self) -> float:
        """The share of the schedule that is behind us. A run that the clock will cut short anneals by the clock."""
        planned = self.standing.symbols / self.planned
        clock = 2 * (time.monotonic() - self.started) / max(self.job.deadline - self.started, 1e-9) - 1
        self.hurried |= clock > planned
        return min(1.0, max(planned, clock))

    def _rate(self) -> float:
        standing, settings = self.standing, self.settings
        rate = settings.rate * settings.rate_decay**standing.setbacks * (1 - self._done())
        rate *= min(1.0, (standing.updates + 1) / _WARM_UP)
        if settings.refit:
            standing.rates.append(rate)
        return rate

    def _validate(self) -> bool:
        """Keep the weights if they are the best so far, and say whether that was real progress."""
        standing = self.standing
        bits = self.learner.bits(self.plain)
        loss = bits + self.settings.novelty * self.learner.bits(self.hidden)
        if not math.isfinite(loss):
            return False
        standing.curve.append({"epoch": round(standing.symbols / len(self.plan.corpus.ids), 3), "valid_bits": bits})
        self.meter.valid_bits = bits
        progress = loss < standing.best_loss - _REAL_PROGRESS
        if progress:
            standing.progress_at = standing.updates
        if loss < standing.best_loss:
            standing.best_loss, standing.best_bits, standing.best_rates = loss, bits, len(standing.rates)
            self.keeper.keep_as_best()
        return progress

    def _set_back(self) -> bool:
        """Return to the best weights at a lower rate, and say whether to go on."""
        standing = self.standing
        self.keeper.restore_best()
        standing.setbacks, standing.progress_at, standing.rates = (
            standing.setbacks + 1,
            standing.updates,
            self.best_rates(),
        )
        return standing.setbacks < self.settings.setbacks
