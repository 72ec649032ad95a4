"""The recipe of `--model machine`: propose the simplest that predicts held-out data, and then fit it on all."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import Field

from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.errors import InputError
from ritornel.families.machine import stochastic
from ritornel.families.machine.automaton import Automaton
from ritornel.families.machine.glance import promising
from ritornel.families.machine.merging import merged
from ritornel.families.machine.predictor import Machine
from ritornel.families.machine.rules import find_machine
from ritornel.fitting.job import Job
from ritornel.fitting.trial import Entry, Trial, simplest
from ritornel.options import Options

__all__ = ["fit", "promising", "propose", "setting_names", "settle"]

_SMALL_ALPHABET = 12  # beyond it, a search that shows nothing at once is given up
_LITTLE_DATA = 3_000  # symbols
_MOST_SYMBOLS = 500  # in the vocabulary of an automaton
_FIRST_EFFORT = 0.1


class Settings(Options):
    rounds: int = Field(30, ge=1)  # the most that a search for rules takes, each of eight restarts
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
    job, settings, entries = trial.job, settle(trial.job), list[Entry]()
    if len(job.labels()) <= 2:
        thorough = insist or len(job.vocabulary) <= _SMALL_ALPHABET
        machine = find_machine(job, settings.rounds if thorough else 1, settings.patience)
        if not thorough and trial.judge(machine).evident:
            machine = find_machine(job, settings.rounds, settings.patience, machine)
        trial = replace(trial, names=machine.names)
        entries.append(trial.judge(machine))
        # On little data an automaton can only imitate a memory, and it cannot improve on labels that are all right.
        unrivalled = entries[0].bits.max() < 1 if machine.labels else len(job.training.ids) < _LITTLE_DATA
    if not (entries and entries[0].evident and unrivalled and machine.wiring.memories) and (
        automaton := _automaton(trial, insist)
    ):
        entries.append(trial.judge(automaton))
    if not entries:
        return trial, None
    entry = entries[simplest(entries)]
    if job.structure.labelled:  # a few errors in training tell what none in a small held-out part can
        on_training = [replace(trial, held=job.training).judge(own.predictor) for own in entries]
        return trial, entries[-1] if on_training[-1].beats(on_training[0]) and not entry.beats(entries[-1]) else entry
    job.report["valid_bits"] = float(entry.bits.mean())
    if entry.predictor is machine and entry.evident and machine.wiring.memories:
        # Such a rule is not to be given up for a model that knows only how damage goes on, or the usual lengths.
        held = trial.held.select(np.flatnonzero(trial.held.lengths >= np.median(trial.held.lengths)))
        trial = replace(trial, held=held, counted=machine.unbroken(held))
        entry = trial.judge(machine)
    return trial, entry


def _automaton(trial: Trial, insist: bool) -> Automaton | None:
    job = trial.job
    if job.structure.labelled:
        return merged(job.training)
    worthwhile = len(job.vocabulary) <= _MOST_SYMBOLS if insist else stochastic.promising(job, job.training, trial.held)
    return stochastic.fitted(job, job.training, _FIRST_EFFORT) if worthwhile else None


def fit(job: Job) -> Storable:
    settings, start = settle(job), job.init
    if start is None:
        trial = Trial.of(job.stage(share=0.5)).smaller()
        if (entry := propose(trial, insist=True)[1]) is None:
            raise InputError("no automaton tells these labels apart, and a machine of rules takes two labels only")
        start = entry.predictor
        job.report |= trial.job.report
    job.report["settings"] = settings.model_dump()
    if isinstance(start, Machine):
        return find_machine(job, settings.rounds, settings.patience, start)
    job.report.pop("valid_bits", None)
    return (merged(job.training) or start) if job.structure.labelled else stochastic.fitted(job, job.training)
