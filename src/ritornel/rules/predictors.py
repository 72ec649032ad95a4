"""The choice of the predictor that goes with a rule. Held-out bits make it, and it never removes the rule.

From the plainest on, there are the counts of a law's own states, a probabilistic automaton, and the network. PPM counts
in a moment and notices both contexts and repeats, so it shows whether the plainer ones leave anything to learn. It is
never kept, since it would store the user's sequences in the model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ritornel import progress
from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.errors import InputError
from ritornel.fitting.job import FINISHED, INTERRUPTED, Job
from ritornel.fitting.part import Part
from ritornel.fitting.trial import Entry, Split, Trial, told_the_lengths
from ritornel.jit.compile import interpreted
from ritornel.models.automaton import stochastic
from ritornel.models.automaton.merging import merged
from ritornel.rules.classifier import RuleClassifier
from ritornel.rules.evidence import mistakes, some_lines
from ritornel.rules.headroom import leaves_headroom
from ritornel.rules.label_noise import only_labels_are_wrong
from ritornel.rules.predictor import UNRESTRICTED, RuledPredictor
from ritornel.rules.restricting import network_under, restricted, trial_under

_PROBE = Part(Structure("ppm"))
_COUNTS, _AUTOMATON = "counts", "a probabilistic automaton"
_ENOUGH_FOR_AN_AUTOMATON = 3_000  # symbols
# Symbols. An automaton then gains far more from all of the data than a trial shows, so any sure gain counts.
_MUCH_DATA = 40_000
# Shares of the counts' bits that a quick look must save, for any other predictor to be tried. In little data that could
# only be the network, which first has to learn all that the counts know. Up to much data, it takes ten times as long as
# the search for the rule, and must promise something that is worth the wait.
_HEADROOM = 0.01
_HEADROOM_FOR_A_NETWORK = 0.05
_HEADROOM_IN_LITTLE_DATA = 0.15
_INTERPRETED_CELLS = 20_000  # symbols times vocabulary, up to which PPM is done before Numba would have started
_SURE_GAIN = 1e-4  # a share of the bits; less is rounding
_TRIAL_EFFORT = 0.1  # of the automaton's search
_TRIAL_TIME = 0.3  # the share of a time limit that the network may spend on its trial
_TELLING = 0.8  # the share of the labels' own entropy that a classifying automaton may leave
_VALIDATION = 0.1  # of the data
_MOST_VALIDATION = 50_000  # symbols, for a figure that is only reported


@progress.stage("probabilities")
def with_predictor(job: Job, rule: Rule, network: Part | None) -> Storable:
    """The whole model. Without a `network`, the best of the plainer predictors is kept."""
    choice = _LabelChoice(job, rule, network) if job.structure.labelled else _SymbolChoice(job, rule, network)
    return choice.made()


@dataclass
class _Choice:
    job: Job
    rule: Rule
    network: Part | None

    def __post_init__(self) -> None:
        self._entries: dict[str, Entry] = {}

    @cached_property
    def _trial(self) -> Trial:
        """A rule with a memory holds at any length, and its predictor should too."""
        return trial_under(self.rule, Trial.of(self.job, with_longest=self.rule.has_memory).smaller())

    def _enter(self, name: str, predictor: Storable) -> Entry:
        self._entries[name] = self._trial.judge(predictor)
        return self._entries[name]

    def _against_the_network(self, plain: Entry, finish: Callable[[], Storable]) -> Storable:
        """Only the network itself can show that it does no better than `plain`, which `finish` fits on all the data."""
        assert self.network is not None
        job = replace(self._trial.job.stage(share=_TRIAL_TIME), report={})
        network = network_under(self.rule, self.network, job)
        if job.report.get("stopped") == INTERRUPTED:
            self.job.report |= job.report
            return network
        return self._the_network() if self._enter(self.network.structure.flags, network).beats(plain) else finish()

    def _the_network(self) -> Storable:
        assert self.network is not None
        self._report(self.network.structure.flags)
        return network_under(self.rule, self.network, self.job)

    def _report(self, kept: str) -> None:
        if kept in self._entries and len(self._entries) > 1:
            ranking = sorted(self._entries, key=lambda name: (name != kept, self._entries[name].loss))
            self.job.report["search"] = [self._entries[name].row(name) for name in ranking]

    def _report_plain(self, kept: str) -> None:
        self._report(kept)
        self.job.report |= Structure("machine").parts
        self.job.report.setdefault("stopped", FINISHED)


class _SymbolChoice(_Choice):
    def made(self) -> Storable:
        if self.network and self._only_a_network_reads_it():
            return self._the_network()
        if any(law.suffices for law in self.rule.laws):
            return self._plain(_COUNTS)
        counts = self._counts(self._trial.job.training)
        if counts is not None and self._counts_will_do(counts):
            return self._plain(_COUNTS)
        if self.network is None:
            return self._plain(_AUTOMATON)
        if self._tried_automaton is not None and self._may_match_the_network(self._tried_automaton):
            return self._against_the_network(self._tried_automaton, lambda: self._plain(_AUTOMATON))
        return self._the_network()

    def _only_a_network_reads_it(self) -> bool:
        read_by_laws = {name for law in self.rule.laws for name in law.columns}
        return self.job.structure.melodic or bool(self.job.training.features.keys() - read_by_laws)

    def _counts_will_do(self, counts: Storable) -> bool:
        if not self._leaves_headroom(counts):
            return True
        training = self.job.training
        with interpreted(len(training.ids) * len(training.vocabulary) < _INTERPRETED_CELLS and self._little_data):
            rivals = [self._tried_automaton, self._probe if self.network else None]
            entry = self._enter(_COUNTS, counts)
            return not any(self._knows_more(rival, entry) for rival in rivals if rival is not None)

    def _may_match_the_network(self, automaton: Entry) -> bool:
        if self._much_data:
            return not self._probe.beats(automaton)
        return automaton.beats(self._probe)

    @cached_property
    def _tried_automaton(self) -> Entry | None:
        if not self._automaton_may_pay():
            return None
        return self._enter(_AUTOMATON, self._automaton(self._trial.job, _TRIAL_EFFORT))

    def _leaves_headroom(self, counts: Storable) -> bool:
        if self._much_data and not self.rule.has_memory:
            return True
        if self._little_data:
            return leaves_headroom(counts, self._trial, _HEADROOM_IN_LITTLE_DATA)
        margin = _HEADROOM_FOR_A_NETWORK if self.network and not self._much_data else _HEADROOM
        return leaves_headroom(counts, self._trial, margin)

    @property
    def _little_data(self) -> bool:
        return len(self.job.training.ids) < _ENOUGH_FOR_AN_AUTOMATON

    @property
    def _much_data(self) -> bool:
        return len(self.job.training.ids) > _MUCH_DATA

    def _knows_more(self, rival: Entry, counts: Entry) -> bool:
        """Than the usual lengths, that is. Counts have none, which makes them right for sequences of any length."""
        if self.rule.has_memory and not rival.beats(counts):  # on a trial that has the longest sequences
            return False
        usual = Split.of(self.job).random
        if not len(usual):
            return False
        trial = trial_under(self.rule, replace(self._trial, held=usual).smaller())
        judged = trial.judge(rival.predictor)
        plain = trial.judge(counts.predictor)
        if self._much_data and not self.rule.has_memory:
            return judged.beats(plain, margin=_SURE_GAIN)
        told = told_the_lengths(counts.predictor, trial)
        if rival.predictor.counts_only and not self.rule.has_memory:  # an automaton costs little, so any gain will do
            return judged.loss < (1 - _SURE_GAIN) * min(plain.loss, told.loss)
        return judged.beats(plain) and judged.beats(told)

    @cached_property
    def _probe(self) -> Entry:
        job = replace(self._trial.job, report={})
        return self._trial.judge(restricted(self.rule, _PROBE.fit(job), job.training))

    def _automaton_may_pay(self) -> bool:
        job = self.job
        if self._little_data or not stochastic.suits(job.training):
            return False
        return stochastic.comes_near(self._trial.job, self._trial.held, self._free_probe_bits())

    def _free_probe_bits(self) -> float:
        probe = self._probe.predictor
        return (probe.predictor if isinstance(probe, RuledPredictor) else probe).bits(self._trial.held)

    def _counts(self, corpus: Corpus) -> Storable | None:
        """Those of the last law that has any, since later kinds tell more situations apart."""
        every = (law.counts(corpus) for law in reversed(self.rule.laws))
        counts = next((own for own in every if own is not None), None)
        if counts is None:
            return None
        if len(self.rule.laws) == 1 and self.rule.laws[0].counts_keep_to_it:
            return RuledPredictor(self.rule, counts, UNRESTRICTED)
        return restricted(self.rule, counts, corpus)

    def _automaton(self, job: Job, effort: float) -> Storable:
        return restricted(self.rule, stochastic.fitted(job, job.training, effort), job.training)

    def _plain(self, name: str) -> Storable:
        job = self.job

        def fitted(corpus: Corpus, effort: float) -> Storable:
            found = self._counts(corpus) if name == _COUNTS else self._automaton(replace(job, training=corpus), effort)
            assert found is not None
            return found

        if job.validation is None:  # a trial's figure is too high, since it holds the longest sequences out
            part, held = job.split(_VALIDATION)
            job.report["valid_bits"] = fitted(part, effort=0).bits(some_lines(held, _MOST_VALIDATION))
        predictor = fitted(job.training, effort=1)
        self._report_plain(name)
        return predictor


class _LabelChoice(_Choice):
    def made(self) -> Storable:
        rule = self.rule
        if rule.laws and self._nothing_can_improve():
            return self._plain()
        if self.network is None or any(law.suffices for law in rule.laws):
            return self._plain()
        plain = self._classifier(self._trial.job.training)
        if plain is None or not (rule.laws or self._enter(_COUNTS, plain).loss < _TELLING * self._entropy()):
            return self._the_network()
        return self._against_the_network(self._enter(_COUNTS, plain), self._plain)

    def _nothing_can_improve(self) -> bool:
        if not self.rule.exceptions:
            return not self.rule.held_out.wrong
        return only_labels_are_wrong(self.rule, self.job.training.with_ends())

    def _entropy(self) -> float:
        shares = np.bincount(self.job.training.label_numbers(self.job.labels())) / len(self.job.training)
        return float(-shares[shares > 0] @ np.log2(shares[shares > 0]))

    def _classifier(self, corpus: Corpus) -> Storable | None:
        """More than two labels make no rule, but the states of an automaton may still tell them apart."""
        labels = self.job.labels()
        if len(labels) > 2:
            return merged(corpus)
        if not self.rule.laws and self.network:
            return None
        rule = self.rule if self.rule.laws else Rule([], labels[0])
        numbers = corpus.label_numbers(labels)
        is_valid = numbers == labels.index(str(rule.valid_label))
        broken = mistakes(rule, corpus.with_ends()) == is_valid
        verdicts = np.bincount(2 * broken + numbers, minlength=4).reshape(2, 2)
        return RuleClassifier(corpus.vocabulary, rule, labels, verdicts)

    def _plain(self) -> Storable:
        classifier = self._classifier(self.job.training)
        if classifier is None and _COUNTS in self._entries:
            classifier = self._entries[_COUNTS].predictor
        if classifier is None:
            raise InputError("no automaton tells these labels apart, and a rule takes two labels only")
        self._report_plain(_COUNTS)
        return classifier
