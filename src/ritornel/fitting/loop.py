"""The one gradient loop: the schedule, validation, early stopping, the time limit, recovery and checkpoints."""

import contextlib
import copy
import logging
import math
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ritornel import clock
from ritornel.fitting import checkpoint
from ritornel.fitting.digest import digest
from ritornel.fitting.job import FINISHED, INTERRUPTED, NO_PROGRESS, TIME_LIMIT, Conditions, Job
from ritornel.fitting.optimiser import Array, RowAdam, pull
from ritornel.fitting.progress import Meter

_FEWEST_UPDATES, _MOST_SYMBOLS = 8, 2_000_000  # between checks, which otherwise come once an epoch
_REAL_PROGRESS = 0.001  # bits
_AVERAGED_EVERY, _LONGEST_AVERAGE = 4, 64  # updates
_BARELY_TRAINED = 40  # updates
_CHECKPOINT_EVERY, _TIMES_ITS_COST = 1.0, 100  # seconds between checkpoints, at the least
_log = logging.getLogger("ritornel")

Updates = Iterator[tuple[int, float]]  # after each update: its symbols, and their mean loss in nats


class Learner(ABC):
    """What a family gives the loop: weights, and a way to update them on groups of examples."""

    title = "training"
    warm_up = 20  # updates
    final_rate = 0.0  # the share of the rate that is left at the end of the schedule
    # Whether what is validated and kept is a running mean of the weights. A run that stops early does so at a high
    # rate, where the weights jitter enough to move a probability by a few hundredths.
    averaged = False
    migration: checkpoint.Migration | None = None

    def __init__(self, weights: Mapping[str, Array], optimiser: RowAdam, symbols: int) -> None:
        """`weights` change in place, and `symbols` counts those of an epoch."""
        self.weights, self.optimiser, self.settings, self.symbols = weights, optimiser, optimiser.settings, symbols

    @abstractmethod
    def groups(self, epoch: int) -> Sequence[np.ndarray]:
        """The same each time it is asked, so that a run can resume between two of them."""

    @abstractmethod
    def updates(self, group: np.ndarray, rate: Callable[[], float], rng: np.random.Generator) -> Updates:
        """It calls `rate` once for each update."""

    def identity(self) -> object:
        """What decides the result beside the job's inputs, for `digest`."""
        return self.settings.identity()

    def validate(self) -> tuple[float, float] | None:
        """The held-out bits, and the loss that chooses the best weights. Without any, the latest are the best."""
        return None

    def done(self, standing: checkpoint.Standing) -> float:
        """The share of the schedule that is behind."""
        return standing.symbols / (self.settings.epochs * self.symbols)


def fit(learner: Learner, job: Job, on_all_data: Callable[[], Learner] | None = None) -> None:
    """Train, leave the learner with its best weights, and fill in `job.report`.

    With `on_all_data`, the same updates are then made again by that learner, since a small corpus can spare nothing.
    """
    initial, run = checkpoint.copies(learner.weights) if on_all_data else {}, Run(learner, job)
    stopped, standing = run.train(), run.standing
    if on_all_data and stopped in (FINISHED, NO_PROGRESS) and standing.best_rates:
        standing.stopped = stopped
        run.save()
        checkpoint.fill(learner.weights, initial)
        if (again := _Repeat(on_all_data(), job, standing.rates[: standing.best_rates]).train()) != FINISHED:
            checkpoint.fill(learner.weights, run.best)
            stopped = again
    if stopped == TIME_LIMIT and standing.updates < _BARELY_TRAINED and not job.is_trial:
        _log.warning(f"the time limit left room for {standing.updates} update(s), so the model has learned little")
    if job.progress and run.meter.speed:
        _log.info(f"Trained at {run.meter.speed:,.0f} symbols/s.")
    job.report["stopped"] = TIME_LIMIT if (job.report.get("stopped"), stopped) == (TIME_LIMIT, FINISHED) else stopped
    if standing.curve:
        job.report |= {"curve": standing.curve, "valid_bits": standing.best_bits}


def _interrupting_signals() -> list[signal.Signals]:
    """Those that would raise `KeyboardInterrupt` here. A program's own handlers are left alone."""
    if threading.current_thread() is not threading.main_thread():
        return []
    stopping = signal.SIGINT, signal.SIGTERM
    return [number for number in stopping if signal.getsignal(number) is signal.default_int_handler]


class Run:
    """It resumes, if the job asks."""

    def __init__(self, learner: Learner, job: Conditions) -> None:
        self.learner, self.job, self.settings, self._path = learner, job, learner.settings, job.checkpoint
        self.standing, self.best = checkpoint.Standing(), checkpoint.copies(learner.weights)
        self._mean, self._latest_rate = copy.deepcopy(learner.weights) if learner.averaged else {}, 0.0
        self.meter, self._started = Meter(job.progress, learner.title), clock.now()
        self._save_at, self._hurried, self._asked_to_stop = self._started + _CHECKPOINT_EVERY, False, False
        if job.resume and self._path and self._path.exists():
            self.standing = checkpoint.load(self._path, self._name, self._arrays(), learner.migration)
            learner.optimiser.steps = self.standing.adam_steps
            _log.info(f"Resuming after {self.standing.updates:,} updates.")

    def train(self) -> str:
        """Leaves the learner with its best weights, and returns why it stopped."""
        with self.meter:
            try:
                with self._stopping_between_groups():
                    stopped = self.standing.stopped or self._epochs()
                if self._asked_to_stop and stopped != INTERRUPTED:  # the run ended in the batch that it waited for
                    if stopped != TIME_LIMIT:
                        self.standing.stopped = stopped
                        self.save()
                    stopped = INTERRUPTED
            except KeyboardInterrupt:
                stopped = INTERRUPTED
                if self._path and not self._path.exists():  # else the last one stays, since it resumes exactly
                    self.save()
            if stopped in (FINISHED, INTERRUPTED, TIME_LIMIT) and self.standing.updates > self.standing.checked_updates:
                self._validate()
        checkpoint.fill(self.learner.weights, self.best)
        return TIME_LIMIT if self._hurried and stopped == FINISHED else stopped

    def save(self) -> None:
        if self._path:
            started, self.standing.adam_steps = clock.now(), self.learner.optimiser.steps
            saved = checkpoint.save(self._path, self._name, self.standing, self._arrays())
            pause = _CHECKPOINT_EVERY * (max(1, _TIMES_ITS_COST * (clock.now() - started)) if saved else 60)
            self._save_at = clock.now() + pause

    @cached_property
    def _name(self) -> str:
        return digest(self.job.inputs(), self.learner.identity())

    def _arrays(self) -> dict[str, Array]:
        optimiser = self.learner.optimiser
        parts = {"weights": self.learner.weights, "best": self.best, "mean": self._mean}
        parts |= {"means": optimiser.means, "squares": optimiser.squares}
        return {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

    @contextlib.contextmanager
    def _stopping_between_groups(self) -> Iterator[None]:
        """Only there can a checkpoint be exact, so a first Ctrl-C or `kill` waits for that."""
        delayed = _interrupting_signals() if self._path else []

        def stop_waiting() -> None:
            for number in delayed:
                signal.signal(number, signal.default_int_handler)

        def ask_to_stop(*_: object) -> None:
            self._asked_to_stop = True
            stop_waiting()
            _log.info("Stopping after this batch, to write a checkpoint; Ctrl-C again stops at once.")

        for number in delayed:
            signal.signal(number, ask_to_stop)
        try:
            yield
        finally:
            stop_waiting()

    def _groups(self) -> Iterator[tuple[np.ndarray, bool]]:
        standing = self.standing
        while standing.epoch < self.settings.epochs:
            groups = self.learner.groups(standing.epoch)
            while standing.group < len(groups):
                standing.group += 1
                yield groups[standing.group - 1], standing.group == len(groups)
            standing.epoch, standing.group = standing.epoch + 1, 0

    def _epochs(self) -> str:
        standing = self.standing
        for group, ends_epoch in self._groups():
            rng = np.random.default_rng([self.job.seed, 2, standing.epoch, standing.group])
            for symbols, loss in self.learner.updates(group, self._next_rate, rng):
                standing.symbols, standing.updates = standing.symbols + symbols, standing.updates + 1
                if not math.isfinite(loss):
                    _log.warning("The loss was not finite; going back to the best weights, at a lower rate.")
                    if not self._set_back():
                        return "non-finite loss"
                    break
                if standing.updates % _AVERAGED_EVERY == 0:
                    self._average()
                self.meter.update(symbols, loss, self._done())
                if self.job.out_of_time():
                    return TIME_LIMIT
                if self._over():
                    return FINISHED
            due = ends_epoch and standing.updates - standing.checked_updates >= _FEWEST_UPDATES
            if due or standing.symbols - standing.checked_symbols >= _MOST_SYMBOLS:
                stale = not self._validate() and standing.updates - standing.progress_at >= self.settings.patience
                if stale and not self._set_back():
                    return NO_PROGRESS
            if self._asked_to_stop or clock.now() >= self._save_at:
                self.save()
            if self._asked_to_stop:
                return INTERRUPTED
        return FINISHED

    def _over(self) -> bool:
        return bool(self.settings.epochs % 1) and self.learner.done(self.standing) >= 1

    def _done(self) -> float:
        """The share of the schedule that is behind us. A run that the clock will cut short anneals by the clock."""
        planned = self.learner.done(self.standing)
        by_clock = 2 * (clock.now() - self._started) / max(self.job.deadline - self._started, 1e-9) - 1
        self._hurried |= by_clock > planned
        return min(1.0, max(planned, by_clock))

    def _next_rate(self) -> float:
        self._latest_rate = self._rate()
        return self._latest_rate

    def _average(self) -> None:
        """The mean looks back over a quarter of the run so far at most, and less far as the rate falls away."""
        length = min(_LONGEST_AVERAGE, self.standing.updates / 4) * min(1, 8 * self._latest_rate / self.settings.rate)
        pull(self._mean, self.learner.weights, _AVERAGED_EVERY / max(_AVERAGED_EVERY, length))

    def _rate(self) -> float:
        standing, settings, learner = self.standing, self.settings, self.learner
        rate = settings.rate * settings.rate_decay**standing.setbacks * (1 - (1 - learner.final_rate) * self._done())
        rate *= min(1.0, (standing.updates + 1) / learner.warm_up)
        if settings.refit:
            standing.rates.append(rate)
        return rate

    def _validate(self) -> bool:
        """Keep the weights if they are the best so far, and say whether that was real progress."""
        standing = self.standing
        standing.checked_updates, standing.checked_symbols = standing.updates, standing.symbols
        self._average()
        weights, present = self.learner.weights, checkpoint.copies(self.learner.weights)
        latest = present | checkpoint.copies(self._mean)
        try:
            checkpoint.fill(weights, latest)
            figures = self.learner.validate()
        finally:
            checkpoint.fill(weights, present)
        if figures is None:
            if all(np.isfinite(array).all() for array in latest.values()):
                self.best = latest
            return True
        bits, loss = figures
        if not math.isfinite(loss):
            return False
        point = {"epoch": round(standing.symbols / self.learner.symbols, 3), "valid_bits": bits}
        standing.curve.append(point | {"updates": standing.updates, "valid_loss": loss * math.log(2)})
        self.meter.valid_bits = bits
        if progress := loss < standing.best_loss - _REAL_PROGRESS:
            standing.progress_at = standing.updates
        if loss < standing.best_loss:
            standing.best_loss, standing.best_bits, standing.best_rates = loss, bits, len(standing.rates)
            self.best = latest
        return progress

    def _set_back(self) -> bool:
        """Return to the best weights at a lower rate, and say whether to go on."""
        standing = self.standing
        for weights in self.learner.weights, self._mean:
            checkpoint.fill(weights, self.best)
        standing.setbacks, standing.progress_at = standing.setbacks + 1, standing.updates
        del standing.rates[standing.best_rates :]
        return standing.setbacks < self.settings.setbacks


class _Repeat(Run):
    """Updates at the given rates, with nothing to validate on."""

    def __init__(self, learner: Learner, job: Job, rates: list[float]) -> None:
        learner.title = "on all data"
        super().__init__(learner, replace(job, checkpoint=None))
        self.settings, self._rates = self.settings.model_copy(update={"epochs": len(rates), "setbacks": 1}), rates

    def _over(self) -> bool:
        return self._done() >= 1

    def _done(self) -> float:
        return self.standing.updates / len(self._rates)

    def _rate(self) -> float:
        return self._rates[self.standing.updates]
