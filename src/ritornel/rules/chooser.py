"""Which laws hold. Nothing here depends on the kind of a law.

1. Each kind's finder searches the data, less a random tenth and the longest tenth.
2. A law must hold on the held-out sequences about as well as on the others. One that fails on the longest is shown
   those too, since a language may be finite; but it may only be memorising lengths, so its evidence is discounted.
3. Of the laws that hold, the rule has those that together save most bits beyond their own. That drops a law that the
   data might have obeyed by chance, and one that others imply.
4. If that leaves none, a law of text may still hold by its alphabet and lengths, as a pattern of six digits does.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from ritornel import progress
from ritornel.core.corpus import Corpus
from ritornel.core.law import KINDS, law_class
from ritornel.core.rule import HeldOut, Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import TIME_LIMIT, Job
from ritornel.fitting.rehearsal import in_equal_parts, joined
from ritornel.fitting.trial import Split
from ritornel.rules.evidence import Evidence, bits_beyond_any_text, evidence_in, mistakes, rule_of, trust
from ritornel.rules.finding import Finding, finder
from ritornel.rules.label_noise import only_labels_are_wrong
from ritornel.rules.statistics import binomial_tail

_MOST_DAMAGED = 0.1  # of the sequences. A law that surely more of them break describes a habit
_RARE_CASES = 0.03  # the share of new sequences that may have something rightful which training lacked
_SIGNIFICANCE = 0.01  # at which held-out sequences are taken to fail more often than that explains
_LENGTH_BOUND_DISCOUNT = 0.9
_PLENTY = 150  # sequences
_FEW_SYMBOLS = 120  # fewer are examples that were chosen to show a rule, which therefore costs less
_TELLING_BITS = 0.3  # of each label, which a law must tell if something else is to pay for it
_LEAST_PRICE = 0.25


@dataclass(frozen=True)
class _Candidate:
    tested: Finding  # as it was found without the held-out sequences
    final: Finding  # and as all the data has it
    extrapolates: bool  # it held on sequences longer than those it was found on
    overfit: float  # the share of the held-out sequences that it got wrong until it was shown them


@progress.stage("looking for a rule")
def find_rule(
    job: Job,
    earlier: Rule | None = None,
    rehearsed: Corpus | None = None,
    kinds: Iterable[str] = KINDS,
    share: float = 1.0,
) -> Rule:
    """The rule of `job.training`, which may have no laws. An `earlier` one stays if the data keeps it.

    `rehearsed` sequences stand for the earlier rule's data. They are searched too, but never held out or listed.
    Each kind may spend a `share` of the time that is left, so that a slow one does not starve those after it.
    """
    if job.structure.melodic or len(job.labels()) > 2:  # a law of pitches would tie a melody to its key
        return Rule([])
    if job.structure.labelled:
        job = replace(job, training=job.training.with_ends(), validation=job.validation and job.validation.with_ends())
    if earlier and earlier.laws and not mistakes(earlier, job.training).any():
        return replace(earlier, held_out=_tested(earlier, job.training), exceptions=[])

    if earlier and earlier.laws and kinds is KINDS:  # a rule that only has to grow should not change its shape
        rule = find_rule(job, earlier, rehearsed, [law.kind for law in earlier.laws], share)
        if rule.laws:
            return rule

    search = _LawSearch(job, rehearsed, share)
    starts = {law.kind: Finding(law, earlier.valid_label) for law in earlier.laws} if earlier else {}
    chosen = search.chosen(search.candidates(kinds, starts))
    if not chosen:
        return Rule([])
    held = search.split.held if all(own.extrapolates for own in chosen) else search.split.random
    rule = rule_of([own.final for own in chosen])
    return replace(
        rule,
        laws=[law.tallied(job.training if rehearsed is None else joined(job.training, rehearsed)) for law in rule.laws],
        held_out=_tested(rule_of([own.tested for own in chosen]), held),
        exceptions=_exceptions(rule, job.training),
    )


class _LawSearch:
    def __init__(self, job: Job, rehearsed: Corpus | None, share: float) -> None:
        self._job = job
        self._share = share
        self._deadline = job.deadline  # of the kind that is being sought
        self._rehearsed = rehearsed
        self._known = Rule([])
        self.split = Split.of(job)
        self.everything = self._with_rehearsed(job.training)

    def _with_rehearsed(self, corpus: Corpus) -> Corpus:
        return corpus if self._rehearsed is None else in_equal_parts(corpus, self._rehearsed)

    def _find(self, kind: str, corpus: Corpus, start: Finding | None) -> Finding | None:
        training = self._with_rehearsed(corpus)
        job = replace(self._job, training=training, validation=None, rule=self._known, deadline=self._deadline)
        finding = finder(kind)(job, start)
        if job.out_of_time():
            job.report["stopped"] = TIME_LIMIT
        return finding

    @cached_property
    def _evidence(self) -> Evidence:
        return evidence_in(self.everything)

    def chosen(self, candidates: Sequence[_Candidate]) -> Sequence[_Candidate]:
        if not candidates:
            return []
        chosen = _chosen(candidates, self._evidence, _price(self._job)) or _chosen_as_text(candidates, self.everything)
        return chosen or _chosen_by_valid_sequences(candidates, self.everything, self._evidence)

    def candidates(self, kinds: Iterable[str], starts: Mapping[str, Finding]) -> list[_Candidate]:
        found: list[_Candidate] = []
        wanted = set(kinds)
        for kind in kinds:
            with progress.stage(kind):
                candidate = self._candidate(kind, starts.get(kind), found) if kind in wanted else None
            if candidate is None:
                continue
            found.append(candidate)
            if self.chosen([candidate]):  # only a law that is worth keeping by itself may rule out others
                wanted &= set(candidate.final.companions)
                found = [own for own in found if own is candidate or own.final.law.kind in wanted]
                law = candidate.final.law
                if candidate.extrapolates or law.compares_names or law.columns:  # later kinds must pass over names
                    self._known = Rule([*self._known.laws, law])
                if self._settles(candidate):
                    break
        return found

    def _candidate(self, kind: str, start: Finding | None, rivals: Sequence[_Candidate]) -> _Candidate | None:
        self._deadline = self._job.stage(share=self._share).deadline
        split = self.split
        training, held = split.training, split.held
        tested = self._find(kind, training, start)
        if tested is None and len(self._job.training) < _PLENTY and law_class(kind).reads_text:
            training, held = joined(training, split.longest), split.random  # only the longest of a few lines may nest
            tested = self._find(kind, training, start)
        if tested is None or _too_many(mistakes(rule_of([tested]), training), _MOST_DAMAGED + tested.cut_short):
            return None
        extrapolates = training is split.training and all(
            _holds(tested, training, own) for own in (split.longest, held)
        )
        if not extrapolates and training is split.training:
            training, held = joined(training, split.longest), split.random
            tested = self._find(kind, training, tested)
        if tested is None or not _holds(tested, training, held):
            return None
        if self._is_beaten(_Candidate(tested, tested, extrapolates, overfit=0), rivals):
            return None
        final = (self._find(kind, self._job.training, tested) if self._may_improve(tested, held) else None) or tested
        if self._rehearsed and mistakes(rule_of([final]), self._rehearsed).mean() > _RARE_CASES:
            return None
        mended = mistakes(rule_of([tested]), held) & ~mistakes(rule_of([final]), held)
        return _Candidate(tested, final, extrapolates, mended.sum() / max(len(mended), 1))

    def _is_beaten(self, candidate: _Candidate, rivals: Sequence[_Candidate]) -> bool:
        """Whether it tells less of the labels than the laws before it. A second search would only fit wrong ones."""
        if not (self._job.structure.labelled and rivals):
            return False
        chosen = self.chosen([*rivals, candidate])
        return bool(chosen) and all(own is not candidate for own in chosen)

    def _may_improve(self, tested: Finding, held: Corpus) -> bool:
        """Whether the held-out sequences could teach it anything. In little data they may show a stricter law."""
        if self._job.validation is not None or not len(held):
            return False
        if tested.law.suffices:  # which is quickly found, and may narrow, as to a range of numbers
            return True
        return len(self._job.training) < _PLENTY or bool(mistakes(rule_of([tested]), held).any())

    def _settles(self, candidate: _Candidate) -> bool:
        """Whether no further law could add anything, which the law itself or labels may show."""
        if candidate.final.law.suffices:
            return True
        if not (self._job.structure.labelled and candidate.extrapolates):
            return False
        return only_labels_are_wrong(rule_of([candidate.tested]), self.everything)


def _tested(rule: Rule, held: Corpus) -> HeldOut:
    wrong = mistakes(rule, held)
    return HeldOut(len(wrong), int(wrong.sum()))


def _too_many(wrong: np.ndarray, usual: float) -> bool:
    """Whether so many of the lines would hardly be `wrong`, if the `usual` share were."""
    return binomial_tail(int(wrong.sum()), len(wrong), usual) < _SIGNIFICANCE


def _holds(finding: Finding, training: Corpus, held: Corpus) -> bool:
    rule = rule_of([finding])
    if finding.law.suffices:  # a log always has new messages, and no other kind of law would do better
        return not _too_many(mistakes(rule, held), _MOST_DAMAGED + _RARE_CASES)
    wrong = mistakes(rule, training)
    # Training may happen to have less than its share of the damage, so its rate is taken two standard errors higher.
    damaged = (wrong.sum() + 2 * math.sqrt(wrong.sum())) / len(wrong)
    return not _too_many(mistakes(rule, held), min(damaged, _MOST_DAMAGED + finding.cut_short) + _RARE_CASES)


def _price(job: Job) -> float:
    """Of a law's bit. Any rule would fit a few labels, so those get no discount unless the user insists on a rule."""
    if job.structure.labelled and job.structure.model != "machine":
        return 1.0
    return float(np.clip(len(job.training.ids) / _FEW_SYMBOLS, _LEAST_PRICE, 1))


def _chosen(candidates: Sequence[_Candidate], evidence: Evidence, price: float) -> Sequence[_Candidate]:

    def worth(some: Sequence[_Candidate]) -> float:
        if len({own.final.law.kind for own in some}) < len(some):  # one law of a kind says all that two could
            return -math.inf
        if not {kind for own in some for kind in own.final.needs} <= {own.final.law.kind for own in some}:
            return -math.inf
        bits = evidence.bits([own.final for own in some]) + sum(own.final.bits_in_cells for own in some)
        if bits > 0:
            bits *= trust(sum(own.overfit for own in some))  # new data will have as many exceptions
            bits *= 1 if all(own.extrapolates for own in some) else _LENGTH_BOUND_DISCOUNT
        return bits - price * sum(own.final.law.bits for own in some)

    distinct: list[_Candidate] = []
    for candidate in candidates:
        if not any(plainer.extrapolates and _alike(plainer, candidate, evidence) for plainer in distinct):
            distinct.append(candidate)
    # The kinds are few, and fewer find anything. Of equal rules, the first has the fewest and plainest laws.
    rules = (some for size in range(len(distinct) + 1) for some in combinations(distinct, size))
    return max(rules, key=worth)


def _chosen_as_text(candidates: Sequence[_Candidate], corpus: Corpus) -> list[_Candidate]:
    """Six random digits obey no law that chance would not. But they are far from being any text at all."""
    for candidate in candidates:
        law = candidate.final.law
        if law.reads_text and bits_beyond_any_text(candidate.final, corpus) > law.bits:
            return [candidate]
    return []


def _chosen_by_valid_sequences(
    candidates: Sequence[_Candidate], corpus: Corpus, of_labels: Evidence
) -> list[_Candidate]:
    """A label is one bit at most, so a few hundred cannot pay for a large law. The valid sequences themselves may."""
    for candidate in candidates:
        finding = candidate.final
        if corpus.labels is not None and of_labels.bits([finding]) > _TELLING_BITS * len(corpus):
            valid = corpus.select([index for index, own in enumerate(corpus.labels) if own == finding.valid_label])
            if evidence_in(replace(valid, labels=None)).bits([finding]) > finding.law.bits:
                return [candidate]
    return []


def _alike(one: _Candidate, other: _Candidate, evidence: Evidence) -> bool:
    """Whether they allow just the same, wherever the data goes. Then the plainer is kept, even if it is longer."""
    together = evidence.bits([one.final, other.final])
    return all(math.isclose(evidence.bits([own.final]), together) for own in (one, other))


def _exceptions(rule: Rule, corpus: Corpus) -> list[str]:
    """The sequences that the rule gets wrong: where each stands, and why."""
    notes: list[str] = []
    reasons: dict[Hashable, list[str]] = {}
    suspects = np.flatnonzero(mistakes(rule, corpus)).tolist() if corpus.has_whole_lines else range(len(corpus))
    for index in suspects:
        key = rule.key(corpus, index)
        if key not in reasons:
            reasons[key] = _reasons(rule, corpus, index)
        label = corpus.labels[index] if corpus.labels else None
        if label == rule.valid_label:
            notes += (f"{corpus.place(index)}: {reason}" for reason in reasons[key])
        elif not reasons[key]:
            notes.append(f"{corpus.place(index)}: It keeps the rule, but is labelled “{label}”.")
    return notes


def _reasons(rule: Rule, corpus: Corpus, index: int) -> list[str]:
    """One for each line of a sequence that breaks the rule."""
    symbols = rule.sequence(corpus, index)
    reasons = []
    before = rule.start()
    position = 1
    for symbol, (after, broke) in zip(symbols, rule.follow(before, symbols), strict=True):
        if broke:
            reasons.append(rule.reason(before, symbol, position))
        before = after or before
        position = 1 if symbol == END else position + 1
    return reasons
