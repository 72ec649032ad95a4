"""A regular language from its own lines alone, of which a few may be damaged.

State merging finds large automata whose states show in the last few symbols. Hill climbing finds small ones that
remember longer, such as whether a count is even. Each result is then made to accept all the lines that are not damaged,
and the one with the shortest description is kept.
"""

from collections.abc import Iterator

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.models.automaton.merging import merged, quickly_merged
from ritornel.rules.automaton.climbing import LEAST_SAVING, Budget, grown, pruned
from ritornel.rules.automaton.damage import damaged
from ritornel.rules.automaton.dependencies import is_absent, with_a_dependency
from ritornel.rules.automaton.description import shortest_bits
from ritornel.rules.automaton.loosening import loosened
from ritornel.rules.automaton.support import SupportMerging, best_merging
from ritornel.rules.automaton.support_objective import SupportObjective
from ritornel.rules.automaton.tables import SINK, START, Acceptor, each_line, sampled, single_state, without_sink
from ritornel.rules.chance import positions

_CONTEXTS = (1, 2, 3)  # merging starts from the automata that remember so many symbols
_MOST_STATES = 150  # in such a start
_ENOUGH_FOR_ALERGIA = 20_000  # symbols, to wait for its kernels. With fewer, it makes one short attempt without them
MOST_MERGED = 300_000  # symbols that a kernel is given. Its time grows faster than they do, and nothing can stop it
_CLIMBING_SYMBOLS = 6_000  # are enough for an automaton that hill climbing can find
_LONGEST_CLIMBED = 300  # line
# Few distinct lines can pay only for a small automaton. A long climb would list them, as if a^n b^n were finite.
_LEAST_STEPS = 2e7
_STEPS_PER_SYMBOL = 1e5  # of the distinct lines
_COMMON_DAMAGE = 0.03  # of the lines
_RARE_ARC = 0.04  # of its state's visits
_MOST_DEPENDENCIES = 3
_START_SHARE = 0.8  # of the budget that is left
_FIRST_ROUND = 0.1  # of the budget. Each round that gains doubles it, so data without an automaton costs little
_MOST_CLIMBED_STATES = 32  # of a start for hill climbing

# Over very few symbols, states are hard to tell apart one at a time. So if the lines show any order at all, the climb
# also starts from some random automata.
_FEW_SYMBOLS = 4
_RESTARTS = 4
_RANDOM_STATES = 5


def language_of(lines: Corpus, budget: Budget, earlier: Acceptor | None = None) -> Acceptor | None:
    """`lines` are whole, and have only known symbols. `earlier` is a rival from a part of them."""
    objective = SupportObjective(lines, strict=True)
    budget.steps = min(budget.steps, _LEAST_STEPS + _STEPS_PER_SYMBOL * objective.distinct_symbols)
    by_merging = _by_merging(lines, objective)
    starts = [(lines, single_state(len(lines.vocabulary) - 1))]
    if by_merging is not None and len(by_merging.table) <= _MOST_CLIMBED_STATES:
        undamaged = lines.select(np.flatnonzero(by_merging.accepts(objective.lines)))
        if by_merging.table.shape[1] > _FEW_SYMBOLS and not is_too_loose(by_merging, undamaged):
            starts.clear()  # among many symbols, a climb from a single state seldom gets as far
        starts.insert(0, (undamaged, by_merging.table))
    candidates = [by_merging, earlier and _completed(lines, earlier)]
    for own_lines, start in starts:
        sample = sampled(own_lines, _CLIMBING_SYMBOLS, _LONGEST_CLIMBED)
        if len(sample):
            with budget.share(_START_SHARE) as own:
                table = _climbed(sample, start, own)
            candidates.append(_completed(lines, objective.acceptor(table)))

    def bits(acceptor: Acceptor) -> float:
        return shortest_bits(acceptor.table) + objective.bits_given(acceptor)

    best = min(filter(None, candidates), key=bits, default=None)
    if best is None:
        return None
    return _with_dependencies(lines, loosened(_without_further_damage(objective, best), objective))


def is_too_loose(acceptor: Acceptor, lines: Corpus) -> bool:
    """Whether the `lines`, which it accepts, never take one of its arcs, or never after some pair of symbols."""
    table, is_final = acceptor.without_dead_ends()
    states = _path(lines, table)
    assert states is not None
    size = len(lines.vocabulary)
    by_state = np.bincount(states * size + lines.ids, minlength=len(table) * size).reshape(-1, size)
    is_visited = by_state.any(1)
    if ((by_state == 0) & np.column_stack([is_final, table != SINK]))[is_visited].any():
        return True
    is_inner = positions(lines.ids, lines.offsets) >= 2  # that no line is shorter says little of the language
    contexts, numbers = np.unique((_last_symbols(lines, 2) * len(table) + states)[is_inner], return_inverse=True)
    by_context = np.bincount(numbers * size + lines.ids[is_inner], minlength=len(contexts) * size).reshape(-1, size)
    usual = by_state[contexts % len(table)]
    expected = by_context.sum(1, keepdims=True) * usual / usual.sum(1, keepdims=True)
    return bool(is_absent(by_context, expected).any())


def _without_further_damage(objective: SupportObjective, acceptor: Acceptor) -> Acceptor:
    """An arc for a rare symbol costs few bits, so damage may have bought some. Where damage is common, they are cut."""
    lines = objective.corpus
    if 1 - acceptor.accepts(objective.lines).mean() < _COMMON_DAMAGE:
        return acceptor
    counts = objective.counts(acceptor.table[None])
    steps = counts.steps[0]
    visits = steps.sum(1) + counts.ends[0]
    cut = acceptor._replace(table=np.where(steps < _RARE_ARC * visits[:, None], SINK, acceptor.table))
    if not _rejects_only_damage(lines, cut):
        return acceptor
    return _completed(lines, cut) or acceptor


def _rejects_only_damage(lines: Corpus, acceptor: Acceptor) -> bool:
    is_rejected, is_damaged = damaged(lines, acceptor)
    return not (is_rejected & ~is_damaged).any()


def _with_dependencies(lines: Corpus, acceptor: Acceptor) -> Acceptor:
    """Each is sought in a sample, and must hold in all the lines that are not damaged."""
    sample = sampled(lines, _CLIMBING_SYMBOLS, _LONGEST_CLIMBED)
    if not len(sample):
        return acceptor
    objective = SupportObjective(sample, strict=True)
    for _ in range(_MOST_DEPENDENCIES):
        tighter = with_a_dependency(acceptor, objective)
        if tighter is None or not _rejects_only_damage(lines, tighter):
            break
        acceptor = Acceptor.of(tighter.arcs(lines.vocabulary), lines.vocabulary.symbols[1:])
    return acceptor


def _climbed(sample: Corpus, table: np.ndarray, budget: Budget) -> np.ndarray:
    """Grows and prunes in turn, for as long as that shortens the strict description."""
    strict = SupportObjective(sample, strict=True)
    lenient = SupportObjective(sample, strict=False)
    share = _FIRST_ROUND
    with budget.share(share) as own:
        best = pruned(table, strict, own)
    rng = np.random.default_rng(budget.job.seed)
    origin = best
    restarts = _RESTARTS if len(table) == START + 1 else 0
    while not budget.is_spent:
        with budget.share(share) as own:
            larger = strict.trimmed(without_sink(grown(origin, lenient, own)))
            proposal = pruned(min(larger, strict.without_rare_arcs(larger), key=strict.bits_of), strict, own)
        if strict.bits_of(proposal) < strict.bits_of(best) - LEAST_SAVING:
            best = origin = proposal
            share = min(2 * share, 1)
        elif restarts and len(larger) > START + 1 and table.shape[1] <= _FEW_SYMBOLS:
            restarts -= 1
            origin = rng.integers(START, START + _RANDOM_STATES, (START + _RANDOM_STATES, table.shape[1]))
            origin[SINK] = SINK
        else:
            break
    return best


def _completed(lines: Corpus, acceptor: Acceptor) -> Acceptor | None:
    """Made to accept every line that is not damaged, unless that takes too many new states."""
    is_rejected, is_damaged = damaged(lines, acceptor)
    clean = lines.select(np.flatnonzero(~is_damaged))
    path = _path(clean, acceptor.table)
    if path is None:
        return None
    merging = SupportMerging(clean, path)
    if (is_rejected & ~is_damaged).any():
        merging.merge_all()
    return merging.acceptor()


def _by_merging(lines: Corpus, objective: SupportObjective) -> Acceptor | None:
    """Damage makes states of its own, so what looks like it among neighbours is set aside first."""
    width = len(lines.vocabulary) - 1
    last_symbol = np.vstack([np.full(width, SINK), np.tile(START + 1 + np.arange(width), (width + 1, 1))])
    _, is_damaged = damaged(lines, objective.acceptor(objective.without_rare_arcs(last_symbol)))
    clean = lines.select(np.flatnonzero(~is_damaged))
    best = best_merging(clean, _finer_paths(clean))
    if len(lines.ids) < _ENOUGH_FOR_ALERGIA and is_too_loose(best.acceptor(), clean):
        targets = quickly_merged(sampled(clean, _CLIMBING_SYMBOLS))
        path = None if targets is None else _path(clean, targets[:, 1:])
        if path is not None:
            best = min(best, best_merging(clean, [path]), key=SupportMerging.bits)
    return _completed(lines, objective.acceptor(best.acceptor().table))


def _finer_paths(lines: Corpus) -> Iterator[np.ndarray]:
    """Automata that may be finer than the language's, each as the state in which it reads each symbol."""
    for length in _CONTEXTS:
        path = _last_symbols(lines, length)
        if length == 1 or path.max() < _MOST_STATES:
            yield path
    by_frequencies = merged(sampled(lines, MOST_MERGED)) if len(lines.ids) >= _ENOUGH_FOR_ALERGIA else None
    if by_frequencies is not None:
        table = np.full((START + by_frequencies.states, len(lines.vocabulary) - 1), SINK)
        rows, sources, targets = by_frequencies.arcs[by_frequencies.arcs[:, 0] != END].T
        table[START + sources, rows - 1] = START + targets
        own_path = _path(lines, table)
        if own_path is not None:
            yield own_path


def _last_symbols(lines: Corpus, length: int) -> np.ndarray:
    """The path of the automaton whose state is the last `length` symbols."""
    in_line = positions(lines.ids, lines.offsets)
    contexts = np.zeros(len(lines.ids), np.int64)
    for lag in range(1, length + 1):
        contexts = contexts * len(lines.vocabulary) + np.where(in_line >= lag, np.roll(lines.ids, lag), END)
    return START + np.unique(contexts, return_inverse=True)[1]


def _path(lines: Corpus, table: np.ndarray) -> np.ndarray | None:
    """A step that `table` lacks leads to a new state. None if that makes too many."""
    targets = table.tolist()
    path = []
    for line in each_line(lines):
        state = START
        for column in line:
            path.append(state)
            if targets[state][column] == SINK:
                targets[state][column] = len(targets)
                targets.append([SINK] * table.shape[1])
            state = targets[state][column]
        path.append(state)
        if len(targets) > max(_MOST_STATES, len(table)):
            return None
    return np.array(path)
