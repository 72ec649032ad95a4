"""The finder of regular languages. With labels it merges states as EDSM does; without, for the support alone."""

from collections.abc import Iterator

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Symbol
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.models.automaton.merging import merged, too_varied
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.automaton.minimal import Arcs, minimised
from ritornel.rules.automaton.support import SupportMerging, states_of
from ritornel.rules.chance import Chance, positions
from ritornel.rules.finding import Finding, conventionally_valid

_CONTEXTS = (1, 2, 3)  # merging starts from the automata that remember so many symbols
_MOST_STATES = 150  # in such a start
_ENOUGH_FOR_FREQUENCIES = 1_000  # symbols; with fewer, merging by frequencies tells no states apart
_SHORT_LINE = 2  # where lines are as short as this, it means something that none is shorter
_DAMAGE_SHARE = 0.015  # an arc may be damage if it has under this share of its state's steps
_EXCEPTION_BITS = 10  # to say which line is damaged, and where
_MOST_DAMAGED = 0.25  # of the lines; if there are more, they are variety and not damage


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001 - merging has no use for a start
    if job.structure.labelled:
        return _from_labels(job)
    corpus = job.training.with_ends()
    if too_varied(corpus) or (corpus.ids >= len(corpus.vocabulary)).any() or END not in corpus.ids:
        return None
    lines = _whole_lines(corpus)
    # Damage makes states of its own, so what looks like it among neighbours is set aside first.
    neighbours = _last_symbols(lines, 1)
    clean = _undamaged(lines, neighbours)
    merging, path = _merged(clean)
    cleaner = _undamaged(clean, path)
    if len(cleaner) < len(clean) and len(cleaner) >= (1 - _MOST_DAMAGED) * len(lines):
        merging, _ = _merged(cleaner)
    numbers = {state: number for number, state in enumerate(sorted(merging.states))}
    symbols: list[Symbol] = [END, *corpus.vocabulary.symbols[1:]]
    arcs = [{symbols[s]: numbers[to] for s, to in merging.states[state].targets.items()} for state in numbers]
    if not corpus.vocabulary.end:
        arcs = [own | {END: 0} for own in arcs]
    return Finding(AutomatonLaw(corpus.vocabulary, minimised(arcs)))


def _from_labels(job: Job) -> Finding | None:
    classifier = merged(job.training)
    if classifier is None:
        return None
    labels = classifier.labels
    outside = classifier.endings[-1].argmax()
    label = conventionally_valid(labels, job.reading.label) or labels[1 - outside]
    arcs = accepting(classifier, label)
    return Finding(AutomatonLaw(job.vocabulary, arcs), label) if arcs else None


def accepting(classifier: Automaton, label: str) -> Arcs:
    """The sequences of known symbols to which a deterministic classifier gives `label`."""
    symbols = classifier.vocabulary.symbols
    outside = classifier.states  # where a symbol without an arc leads, for good
    arcs: list[dict[Symbol, int]] = [dict.fromkeys(symbols[1:], outside) for _ in classifier.endings]
    for row, source, target in classifier.arcs.tolist():
        if END < row < len(symbols):
            arcs[source][symbols[row]] = target
    for state, counts in enumerate(classifier.endings):
        if counts.any() and classifier.labels[counts.argmax()] == label:
            arcs[state][END] = 0
    return minimised(arcs)


def _whole_lines(corpus: Corpus) -> Corpus:
    """A sequence for each line, since a continuous stream has many, and may stop within one."""
    cuts = np.union1d(corpus.offsets, np.flatnonzero(corpus.ids == END) + 1)
    pieces = Corpus(corpus.vocabulary, corpus.ids, cuts)
    is_whole = corpus.ids[cuts[1:] - 1] == END
    return pieces if is_whole.all() else pieces.select(np.flatnonzero(is_whole))


def _chance(lines: Corpus) -> Chance:
    in_line = positions(lines.ids, lines.offsets)
    shortest = 0 if lines.lengths.min() <= _SHORT_LINE + 1 else None
    return Chance.of(lines.ids, in_line, len(lines.vocabulary), shortest)


def _merged(lines: Corpus) -> tuple[SupportMerging, np.ndarray]:
    """The best of several starts, and the state in which it reads each symbol."""
    chance = _chance(lines)
    candidates = []
    for path in _starts(lines):
        merging = SupportMerging(states_of(path, lines.ids, chance), chance)
        merging.merge_all()
        candidates.append(merging)
    best = min(candidates, key=SupportMerging.bits)
    targets = {state: own.targets for state, own in best.states.items()}
    return best, _path(lines, targets)


def _starts(lines: Corpus) -> Iterator[np.ndarray]:
    """Automata that are finer than the language's, each as the state in which it reads each symbol."""
    for length in _CONTEXTS:
        path = _last_symbols(lines, length)
        if length == 1 or path.max() < _MOST_STATES:
            yield path
    # No bounded context tells an even count from an odd one, but what follows does.
    by_frequencies = merged(lines) if len(lines.ids) >= _ENOUGH_FOR_FREQUENCIES else None
    if by_frequencies is not None and by_frequencies.states < _MOST_STATES:
        targets: dict[int, dict[int, int]] = {state: {} for state in range(by_frequencies.states)}
        for row, source, target in by_frequencies.arcs.tolist():
            targets[source][row] = target
        yield _path(lines, targets)


def _last_symbols(lines: Corpus, length: int) -> np.ndarray:
    """The path of the automaton whose state is the last `length` symbols."""
    in_line = positions(lines.ids, lines.offsets)
    contexts = np.zeros(len(lines.ids), np.int64)
    for lag in range(1, length + 1):
        contexts = contexts * len(lines.vocabulary) + np.where(in_line >= lag, np.roll(lines.ids, lag), END)
    return np.unique(contexts, return_inverse=True)[1]


def _path(lines: Corpus, targets: dict[int, dict[int, int]]) -> np.ndarray:
    """A step that `targets` lacks leads to a new state, which is added to them."""
    path = []
    state = 0
    unused = max(targets) + 1
    for symbol in lines.ids.tolist():
        path.append(state)
        if symbol == END:
            state = 0
            continue
        if symbol not in targets[state]:
            targets[state][symbol] = unused
            targets[unused] = {}
            unused += 1
        state = targets[state][symbol]
    return np.array(path)


def _undamaged(lines: Corpus, path: np.ndarray) -> Corpus:
    """Without the lines that take a rare step, where forbidding the step saves more bits than the exceptions cost."""
    width = len(lines.vocabulary)
    steps = path * width + lines.ids
    counts = np.bincount(steps, minlength=(path.max() + 1) * width).reshape(-1, width)
    visits = counts.sum(1, keepdims=True)
    frequencies = counts.sum(0) / counts.sum()
    is_rare = counts < _DAMAGE_SHARE * visits
    usual_mass = ((counts > 0) & ~is_rare) @ frequencies
    savings = visits * np.log2(1 + frequencies / usual_mass[:, None].clip(min=frequencies[END]))
    is_damage = is_rare & (savings > counts * _EXCEPTION_BITS)
    damaged = np.logical_or.reduceat(is_damage.ravel()[steps], lines.offsets[:-1])
    return lines if damaged.mean() > _MOST_DAMAGED else lines.select(np.flatnonzero(~damaged))
