"""The finder of machines. Counting comes first, and annealing only where the known laws leave something to explain."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.automaton.law import unfolded
from ritornel.rules.evidence import evidence_in
from ritornel.rules.finding import Finding
from ritornel.rules.machine.annealing import NAME, bits_of
from ritornel.rules.machine.brackets import bracket_machine
from ritornel.rules.machine.canonical import transitions_of
from ritornel.rules.machine.construction import constructed
from ritornel.rules.machine.law import MachineLaw
from ritornel.rules.machine.leftover import leaves_nothing
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.screening import may_have_a_machine
from ritornel.rules.machine.search import Found, MachineSearch
from ritornel.rules.machine.settings import MachineSettings

_SMALL_ALPHABET = 12  # beyond it, a search whose first round shows nothing is given up
_PROMISING = 0.85  # the share of the loss that such a round may leave
_SIDE_ROUNDS = 2  # for each label, to see which of the two has the shorter rule
_TRIAL_ROUNDS = 2  # after which a machine must say something that the known laws do not
_NEWS_BITS = 0.5  # a line. A memory that is needed at all decides at least where a line ends
_FURTHER_ROUNDS = 4  # from a machine that was found on a part of the data
_CLEAN_ROUNDS = 2  # without the damaged sequences


def find(job: Job, start: Finding | None) -> Finding | None:
    corpus = job.training
    if not (_insists(job) or start or may_have_a_machine(corpus)):
        return None
    if corpus.labels is None and corpus.has_whole_lines:
        for law in _quick_machines(corpus, start, job.seed):
            if law is not None and leaves_nothing(law, corpus):
                return _plainest(law, None, job)
        if start is None and job.rule and any(leaves_nothing(law, corpus) for law in job.rule.laws):
            return None
    return _annealed(job, start)


def _insists(job: Job) -> bool:
    return job.structure.model == "machine"


def _quick_machines(corpus: Corpus, start: Finding | None, seed: int) -> Iterator[MachineLaw | None]:
    if start and isinstance(start.law, MachineLaw) and start.law.vocabulary is corpus.vocabulary:
        yield replace(start.law, allowed=Observations(start.law.transitions, corpus).allowed())
    yield bracket_machine(corpus)
    yield _constructed_law(corpus, seed)


def _constructed_law(corpus: Corpus, seed: int) -> MachineLaw | None:
    built = constructed(corpus, seed)
    if built is None:
        return None
    law, rejected = _law_of(*built, corpus)
    if rejected.any() and not rejected.all():  # some rules may be there for the damage alone
        built = constructed(corpus.select(np.flatnonzero(~rejected)), seed) or built
        law, _ = _law_of(*built, corpus)
    return law


def _annealed(job: Job, start: Finding | None) -> Finding | None:
    """Anneal, set the damaged sequences aside, and see what each context allows."""
    corpus = job.training
    settings = MachineSettings.parse(job.settings)
    earlier = start.law.transitions if start and isinstance(start.law, MachineLaw) else None
    rng = np.random.default_rng(job.seed)
    labels: list[str | None] = [start.valid_label] if start else [*job.labels()] or [None]
    searches = {label: MachineSearch(corpus, _labelled(corpus, label), rng, earlier) for label in labels}
    with ThreadPoolExecutor(job.threads) as pool:
        if not (_insists(job) or start or len(corpus.vocabulary) <= _SMALL_ALPHABET):
            searches = {label: own for label, own in searches.items() if _first_round_pays(own, pool, job)}
            if not searches:
                brackets = None if job.structure.labelled else bracket_machine(corpus)
                return None if brackets is None else Finding(brackets)
        if len(searches) > 1:
            for search in searches.values():
                _run(search, pool, job, min(settings.rounds, _SIDE_ROUNDS), _SIDE_ROUNDS)
        label = min(searches, key=lambda label: searches[label].loss())
        rounds = settings.rounds if earlier is None else min(settings.rounds, _FURTHER_ROUNDS)
        brackets = bracket_machine(corpus) if label is None else None
        if label is None and start is None and job.rule and job.rule.laws and "rounds" not in job.settings:
            _run(searches[label], pool, job, _TRIAL_ROUNDS, settings.patience)
            rounds -= _TRIAL_ROUNDS
            if not _has_news(searches[label], job.rule):
                return None if brackets is None else Finding(brackets)
        _run(searches[label], pool, job, rounds, settings.patience)
        if _is_given_up(searches[label], job):
            return None if brackets is None else Finding(brackets)
        law, rejected = _polished_law(searches[label], corpus)
        if brackets is not None and (rejected.any() or not _implies(law, brackets, corpus)):
            return Finding(brackets)
        if label is None and rejected.any() and not rejected.all():  # some rules may be there for the damage alone
            clean = MachineSearch(corpus.select(np.flatnonzero(~rejected)), None, rng, law.transitions)
            _run(clean, pool, job, _CLEAN_ROUNDS, patience=1)
            law, _ = _polished_law(clean, corpus)
    return _plainest(law, label, job)


def _plainest(law: MachineLaw, label: str | None, job: Job) -> Finding:
    """No memory where states will do. But an automaton knows only its own symbols, and forgets each line at its end."""
    corpus = job.training
    if _has_open_names(law, corpus) or (job.reading.continuous and law.has_memory):
        return Finding(law, label)
    automaton = unfolded(law, corpus.vocabulary, ends=END in corpus.ids)
    return Finding(automaton or replace(law, closed=job.reading.symbol is not None), label)


def _has_news(search: MachineSearch, known: Rule) -> bool:
    """Otherwise it would only say their content in fewer bits, as by keeping the last symbol on a stack."""
    corpus = search.corpus
    law, _ = _law_of(search.best, search.classes, corpus)
    evidence = evidence_in(corpus)
    others = [Finding(own) for own in known.laws]
    gain = evidence.bits([*others, Finding(law)]) - evidence.bits(others)
    return law.compares_names or gain > min(law.bits, _NEWS_BITS * len(corpus))


def _implies(law: MachineLaw, other: MachineLaw, corpus: Corpus) -> bool:
    """Whether `other` forbids nothing more, wherever the corpus goes."""
    evidence = evidence_in(corpus)
    return math.isclose(evidence.bits([Finding(law)]), evidence.bits([Finding(law), Finding(other)]))


def _has_open_names(law: MachineLaw, corpus: Corpus) -> bool:
    """Whether it should take novel names: it compares them, or some came only once, so that more are to be expected."""
    counts = corpus.counts()
    is_name = law.transitions.classes == NAME
    return law.takes_names and bool(law.compares_names or counts[-1] or (counts[is_name] == 1).any())


def _labelled(corpus: Corpus, label: str | None) -> np.ndarray | None:
    return None if label is None else np.array([own == label for own in corpus.labels or ()])


def _first_round_pays(search: MachineSearch, pool: Executor, job: Job) -> bool:
    before = search.loss()
    _run(search, pool, job, rounds=1, patience=1)
    return search.loss() < _PROMISING * before


def _run(search: MachineSearch, pool: Executor, job: Job, rounds: int, patience: int) -> None:
    """A machine that is too loose gets twice the patience."""
    progress = search.rounds(pool)
    idle = 0
    for _ in range(rounds):
        if idle >= 2 * patience or (idle >= patience and not search.too_loose()):
            return
        if (idle and _is_complete(search)) or _is_given_up(search, job):
            return
        if job.out_of_time():
            return
        idle = 0 if next(progress) else idle + 1


def _is_complete(search: MachineSearch) -> bool:
    corpus = search.corpus
    if search.valid is not None or not corpus.has_whole_lines:
        return False
    return leaves_nothing(_law_of(search.best, search.classes, corpus)[0], corpus)


def _is_given_up(search: MachineSearch, job: Job) -> bool:
    """Whoever sets the number of rounds wants them all."""
    return "rounds" not in job.settings and search.sprawls() and not _is_complete(search)


def _polished_law(search: MachineSearch, corpus: Corpus) -> tuple[MachineLaw, np.ndarray]:
    return _law_of(search.polished(), search.classes, corpus, search.valid)


def _law_of(
    found: Found, classes: np.ndarray, corpus: Corpus, valid: np.ndarray | None = None
) -> tuple[MachineLaw, np.ndarray]:
    """A machine as a law for `corpus`, and which sequences break it."""
    transitions = transitions_of(found.machine, classes, found.views)
    seen = Observations(transitions, corpus)
    allowed = seen.allowed(valid)
    return MachineLaw(corpus.vocabulary, transitions, allowed, bits_of(found.machine)), seen.rejected(allowed)
