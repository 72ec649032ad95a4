"""Putting a predictor under a rule."""

from dataclasses import replace

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.facts import with_facts
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.fitting.checkpoint import resumes_earlier_release
from ritornel.fitting.job import Job
from ritornel.fitting.part import Part
from ritornel.fitting.trial import Trial
from ritornel.models.mixture.weights import fit_linear
from ritornel.rules.evidence import line_numbers, mistakes, some_lines
from ritornel.rules.predictor import UNRESTRICTED, RuledPredictor

_SAMPLE = 20_000  # symbols, on which the leak is fitted


def network_under(rule: Rule, network: Part, job: Job) -> Storable:
    """The network, fitted and restricted. One that predicts symbols also reads what the laws know."""
    told = job
    if not (job.structure.labelled or resumes_earlier_release(job)):
        validation = job.validation and with_facts(job.validation, rule)
        told = replace(job, training=with_facts(job.training, rule), validation=validation, rule=rule)
    return restricted(rule, network.fit(told), job.training)


def restricted(rule: Rule, predictor: Storable, training: Corpus) -> Storable:
    """With the leak that suits the data on which the predictor was trained."""
    if not rule.laws:
        return predictor
    if predictor.labels:
        return RuledPredictor(rule, predictor, UNRESTRICTED)
    sample = some_lines(training, _SAMPLE)
    confined = RuledPredictor(rule, predictor, leak=0)
    free = RuledPredictor(rule, predictor, UNRESTRICTED) if confined.tells_facts else predictor
    probabilities = 2 ** -np.column_stack([free.surprisals(sample), confined.surprisals(sample)])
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
