"""Probabilistic automata: many are fitted by online EM, and the best are mixed."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import scipy

from ritornel.core.corpus import Corpus
from ritornel.fitting.job import TIME_LIMIT, Job
from ritornel.models.automaton.merging import merged, too_varied
from ritornel.models.automaton.online_em import OPENING_ROW, Member, OnlineEM, Style
from ritornel.models.automaton.predictor import Automaton

_MOST_SYMBOLS = 64  # beyond which the tables are too large to try

# No one style suits every source. These were chosen on generated automata, sparse and dense.
_STYLES = (
    Style(states=96, step_size=0.05, discount=2, tying=2),
    Style(states=128, step_size=0.02, discount=1, tying=1),
    Style(states=128, step_size=0.08, discount=2, tying=0.5),
    Style(states=96, step_size=0.025, discount=1, tying=8),
    Style(states=64, step_size=0.06, discount=2, tying=15),
    Style(states=48, step_size=0.08, discount=3, tying=2),
)
_DETERMINISTIC = Style(states=128, step_size=0.08, discount=2, tying=0)  # for the result of state merging

# The steps of a run in the first round. Later rounds take twice as many.
_LEAST_STEPS = 200
_PASSES = 25  # over the data, in addition
_MOST_STEPS = 3500

_STYLES_REPEATED = 2  # twice each, in the second round
_MEMBERS_CONTINUED = 4  # in the third round
_READABILITY_NATS = 100  # by which a deterministic automaton may be worse, and still be kept

# A member's weight in the mixture falls with its cost, on the scale on which the costs of equally good ones vary.
_NOISE_PER_PARAMETER = 0.5  # nats
_LEAST_WEIGHT = 0.1  # of the best member's
_LEAST_COUNT = 0.05  # of an arc that is stored

# A first look, which shows whether the whole search may pay.
_SKETCH = Style(states=32, step_size=0.05, discount=1, tying=2)
_SKETCH_STEPS = 300
_NEAR = 1.1  # times the bits of another model

_Run = Callable[[np.random.Generator], Member]


def suits(corpus: Corpus) -> bool:
    return len(corpus.vocabulary) <= _MOST_SYMBOLS and not too_varied(corpus)


def comes_near(job: Job, held: Corpus, bits: float) -> bool:
    """Whether `fitted` may pay: a small automaton or a deterministic one, each quickly found, comes near `bits`."""
    sketch = OnlineEM(job, job.training).new_member(_SKETCH, np.random.default_rng(job.seed), _SKETCH_STEPS)
    if _mixture(job.training, [sketch]).bits(held) < _NEAR * bits:
        return True
    deterministic = merged(job.training)
    return deterministic is not None and deterministic.bits(held) < _NEAR * bits


def fitted(job: Job, training: Corpus, effort: float = 1.0) -> Automaton:
    """The mixture; or the deterministic automaton, which is easier to read, if that is nearly as good.

    `effort` is the share of the runs that are made.
    """
    em = OnlineEM(job, training)
    rng = np.random.default_rng([job.seed, 1])
    deterministic = merged(training)
    seeds = [] if deterministic is None else [em.member_like(deterministic, _DETERMINISTIC, rng)]
    members = _searched(job, em, seeds, rng, effort)
    if deterministic is not None and seeds[0].cost() < members[0].cost() + _READABILITY_NATS:
        return deterministic
    return _mixture(training, members)


def _searched(job: Job, em: OnlineEM, members: list[Member], rng: np.random.Generator, effort: float) -> list[Member]:
    """With those that three rounds add, best first. Each run has its own generator, so threads change nothing."""
    steps = min(_MOST_STEPS, _LEAST_STEPS + _PASSES * em.batches)

    def every_style(_: list[Member]) -> list[_Run]:
        return [partial(em.new_member, style, steps=steps) for style in _STYLES]

    def best_styles_again(ranked: list[Member]) -> list[_Run]:
        return [partial(em.new_member, member.style, steps=2 * steps) for member in ranked[:_STYLES_REPEATED] * 2]

    def best_members_further(ranked: list[Member]) -> list[_Run]:
        return [partial(em.continued, member, steps=2 * steps) for member in ranked[:_MEMBERS_CONTINUED]]

    with ThreadPoolExecutor(job.threads) as pool:
        for plan, least_runs in (every_style, 1), (best_styles_again, 0), (best_members_further, 0):
            runs = plan(members)
            count = max(int(effort * len(runs)), least_runs)
            futures = [pool.submit(run, own_rng) for run, own_rng in zip(runs[:count], rng.spawn(count), strict=True)]
            members = sorted([*members, *(future.result() for future in futures)], key=Member.cost)
            if job.out_of_time():
                job.report["stopped"] = TIME_LIMIT
                break
    return members


def _mixture(training: Corpus, members: list[Member]) -> Automaton:
    """`members` come best first."""
    best = members[0]
    temperature = _NOISE_PER_PARAMETER * best.parameters + 1
    weights = scipy.special.softmax([-member.cost() / temperature for member in members])
    arcs = []
    arc_counts = []
    start: list[float] = []
    for member, weight in zip(members, weights, strict=True):
        if weight <= _LEAST_WEIGHT * weights[0]:
            break
        counts = _with_one_start(member.counts)
        is_stored = counts > _LEAST_COUNT
        own_arcs = np.argwhere(is_stored)
        own_arcs[:, 1:] += len(start)  # its states follow those of the members before it
        arcs.append(own_arcs)
        arc_counts.append(counts[is_stored])
        start += [weight] + [0] * (counts.shape[1] - 1)

    bits_per_parameter = math.log2(best.counts.shape[1] ** 2 + 4)  # to name an arc's two states, and never under 2
    bits = float(best.parameters * bits_per_parameter + best.nats / math.log(2))
    shares = (np.array(start) / sum(start)).astype(np.float32)
    return Automaton(training.vocabulary, np.vstack(arcs, dtype=np.int32), np.concatenate(arc_counts), shares, bits)


def _with_one_start(counts: np.ndarray) -> np.ndarray:
    """State 0 becomes the start, and does what the states to which it led would do."""
    opening_shares = counts[OPENING_ROW, 0] / counts.sum((0, 2))
    changed = counts.copy()
    changed[:, 0] = opening_shares @ changed
    return changed
