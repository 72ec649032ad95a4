"""The recipe of `--model machine`: propose the simplest that predicts held-out data, and then fit it on all."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import Field

from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import END
from ritornel.errors import InputError
from ritornel.fitting.job import FINISHED, Job
from ritornel.fitting.trial import Entry, Trial
from ritornel.models.automaton.predictor import Automaton
from ritornel.options import Options
from ritornel.rules.automaton.merging import merged
from ritornel.rules.machine import stochastic
from ritornel.rules.machine.glance import promising
from ritornel.rules.machine.predictor import Machine
from ritornel.rules.machine.rules import find_machine, recounted

__all__ = ["fit", "promising", "propose", "setting_names", "settle"]

_SMALL_ALPHABET = 12  # beyond it, a search that shows nothing at once is given up
_LITTLE_DATA, _MUCH_DATA = 3_000, 40_000  # symbols
_MOST_SYMBOLS = 500  # in the vocabulary of an automaton
_FIRST_EFFORT = 0.1
_CLEARLY = 0.98  # of the rules' bits. Knowing the lengths saves a little even where ends are not counted
_LAST_ROUNDS = 4  # on all the data, from a machine that was found on a part


class Settings(Options):
    rounds: int = Field(12, ge=1)  # the most that a search for rules takes, each of eight restarts
    patience: int = Field(3, ge=1)  # rounds without progress that end it


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def settle(job: Job) -> Settings:
    if not isinstance(job.init, Machine | Automaton | None):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which a machine cannot start from")
    if isinstance(job.init, Machine) and len(job.labels()) > 2:
        raise InputError("--init holds a machine of rules, which takes two labels only")
    return Settings.parse(job.settings)


def propose(trial: Trial, insist: bool = False) -> tuple[Trial, Entry | None]:
    """The simplest machine that no other beats, with the trial as suits it. It gives up soon, unless it `insist`s."""
    job, settings = trial.job, settle(trial.job)
    if len(job.labels()) > 2:
        return trial, _automaton(trial, insist)
    thorough = insist or len(job.vocabulary) <= _SMALL_ALPHABET
    machine = find_machine(job, settings.rounds if thorough else 1, settings.patience)
    if not thorough and trial.judge(machine).evident:
        machine = find_machine(job, settings.rounds, settings.patience, machine)
    trial = replace(trial, names=machine.names)
    rules, size = trial.judge(machine), len(job.training.ids)
    remembers = rules.evident and machine.wiring.memories
    # On little data an automaton can only imitate a memory, and it cannot improve on labels that are all right.
    unrivalled = remembers and (rules.bits.max() < 1 if machine.labels else size < _LITTLE_DATA)
    if automaton := not unrivalled and _automaton(trial, insist):
        if machine.labels:  # a few errors in training tell what none in a small held-out part can
            again = replace(trial, held=job.training)
            favoured = again.judge(automaton.predictor).beats(again.judge(machine))
        else:  # rules without a memory are a rough automaton, and a fine one gains far more from all the data
            favoured = size > _MUCH_DATA and not remembers
        if automaton.beats(rules) or (favoured and not rules.beats(automaton)):
            return trial, automaton
        # Where no network will learn what the rules leave, an automaton that knows more than the lengths is kept.
        if insist and not (remembers or machine.labels) and size >= _LITTLE_DATA:
            usual = _without_lengths(trial)
            if usual and usual.judge(automaton.predictor).loss < _CLEARLY * usual.judge(machine).loss:
                return trial, automaton
    if remembers and not machine.labels:
        # Such a rule is not to be given up for a model that knows only how damage goes on, or the usual lengths.
        held = trial.held.select(np.flatnonzero(trial.held.lengths >= np.median(trial.held.lengths)))
        trial = replace(trial, held=held, counted=machine.unbroken(held))
    return trial, trial.judge(machine)


def _without_lengths(trial: Trial) -> Trial | None:
    """Its held-out sequences of the lengths that training has, if any, with their ends not counted."""
    held = trial.held.select(np.flatnonzero(trial.held.lengths <= trial.job.training.lengths.max()))
    return replace(trial, held=held, names=(), counted=held.ids != END) if (held.ids != END).any() else None


def _automaton(trial: Trial, insist: bool) -> Entry | None:
    job = trial.job
    if job.structure.labelled:
        return trial.judge(found) if (found := merged(job.training)) else None
    worthwhile = len(job.vocabulary) <= _MOST_SYMBOLS if insist else stochastic.promising(job, job.training, trial.held)
    return trial.judge(stochastic.fitted(job, job.training, _FIRST_EFFORT)) if worthwhile else None


def fit(job: Job) -> Storable:
    settings, start = settle(job), job.init
    job.report |= {"settings": settings.model_dump(), "stopped": FINISHED}
    if start is None:
        if (entry := propose(Trial.of(job.stage(share=0.5)).smaller(), insist=True)[1]) is None:
            raise InputError("no automaton tells these labels apart, and a machine of rules takes two labels only")
        start = entry.predictor
    if isinstance(start, Machine):
        start = find_machine(job, min(settings.rounds, _LAST_ROUNDS), settings.patience, start)
    if job.structure.labelled:
        return start if isinstance(start, Machine) else merged(job.training) or start
    if job.validation is None:  # a trial's figure is too high, since it holds the longest sequences out
        part, held = job.split(0.1)
        alike = recounted(start, part) if isinstance(start, Machine) else stochastic.fitted(job, part, 0)
        job.report["valid_bits"] = alike.bits(held)
    return start if isinstance(start, Machine) else stochastic.fitted(job, job.training)
