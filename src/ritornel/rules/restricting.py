"""Putting a predictor under a rule."""

from dataclasses import replace

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.fitting.job import Job
from ritornel.fitting.part import Part
from ritornel.fitting.trial import Trial
from ritornel.models.mixture.weights import fit_linear
from ritornel.rules.evidence import line_numbers, mistakes, some_lines
from ritornel.rules.predictor import UNRESTRICTED, RuledPredictor

_SAMPLE = 20_000  # symbols, on which the leak is fitted


def network_under(rule: Rule, network: Part, job: Job) -> Storable:
    """The network, fitted and restricted."""
    return restricted(rule, network.fit(job), job.training)


def restricted(rule: Rule, predictor: Storable, training: Corpus) -> Storable:
    """With the leak that suits the data on which the predictor was trained."""
    if not rule.laws:
        return predictor
    if predictor.labels:
        return RuledPredictor(rule, predictor, UNRESTRICTED)
    sample = some_lines(training, _SAMPLE)
    confined = RuledPredictor(rule, predictor, leak=0)
    probabilities = 2 ** -np.column_stack([predictor.surprisals(sample), confined.surprisals(sample)])
    # New data breaks a rule more often than its training data does, so those breaks are added.
    lines = line_numbers(training)[-1] + 1
    unseen_rate = rule.held_out.wrong / max(rule.held_out.sequences, 1) - len(rule.exceptions) / lines
    unseen = max(1, round(unseen_rate * (line_numbers(sample)[-1] + 1)))
    probabilities = np.vstack([probabilities, np.tile([1, 0], (unseen, 1))])
    return RuledPredictor(rule, predictor, float(fit_linear(probabilities, np.ones_like(probabilities))[0]))


def trial_under(rule: Rule, trial: Trial) -> Trial:
    """A predictor should not win by knowing how damage goes on, so only sequences that keep the rule are judged."""
    held = trial.held
    if not rule.laws or held.labels is not None:
        return trial
    wrong = mistakes(rule, held)
    if len(wrong) == len(held) and wrong.any() and not wrong.all():
        return replace(trial, held=held.select(np.flatnonzero(~wrong)))
    return trial
