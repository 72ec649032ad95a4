"""What a prediction says of its targets beside their surprisal. Every figure is [rows, time].

`whole` is the prediction's distribution, and `log_probs` are those of the targets, with any spelling paid for.
"""

import math

import numpy as np

from ritornel.core.batches import Batch
from ritornel.core.events import NOTHING, Outcomes
from ritornel.core.prediction import TIE, Prediction, credit
from ritornel.core.predictor import Arrays
from ritornel.data.vocabulary import UNKNOWN_SYMBOL, Vocabulary

TIME_TOTALS = "seconds_error", "remaining_seconds_error", "remaining_coverage"
TIMES = "time_surprisal", "usual_seconds", *TIME_TOTALS
_LOG_OF_ZERO = -1e4  # finite, so that 0 log 0 is 0
_LEAST_MASS = 1e-30  # keeps a surprisal finite


def is_pooled(outcomes: Outcomes, targets: np.ndarray, novel: np.ndarray, foreign: bool) -> np.ndarray:
    """Which targets have no outcome of their own, but count as `<new>` or `<unk>` with all other unknown symbols."""
    if foreign:
        return novel
    if outcomes.vocabulary.closed:
        return novel & (targets == outcomes.vocabulary.ids.get(UNKNOWN_SYMBOL))
    return (targets == outcomes.new) | outcomes.forgotten(targets[..., None])[..., 0]


def is_recalled(outcomes: Outcomes, targets: np.ndarray, log_probs: np.ndarray) -> np.ndarray:
    """Which targets are forgotten names that a rule makes likelier than all else together."""
    forgotten = outcomes.forgotten(targets[..., None])[..., 0]
    return forgotten & (log_probs > math.log(0.5))


def in_detail(
    whole: np.ndarray, outcomes: Outcomes, targets: np.ndarray, pooled: np.ndarray, log_probs: np.ndarray
) -> Arrays:
    """`predicted` has ids, with NOTHING for `<new>`. A pooled target is ranked by what is its own."""
    columns = outcomes.columns(targets[..., None])
    own = np.where(pooled[..., None], log_probs[..., None], np.take_along_axis(whole, columns, -1)).astype(whole.dtype)
    likeliest = outcomes.ids(whole.argmax(-1, keepdims=True))[..., 0]
    predicted = np.where(likeliest == outcomes.new, NOTHING, likeliest)
    nats = 0.0 - (np.exp(whole) * whole.clip(min=_LOG_OF_ZERO)).sum(-1)
    return {
        "credit": credit(whole, columns[..., 0]),
        "entropy": nats.clip(min=0) / math.log(2),
        "rank": np.count_nonzero(whole >= own - TIE, axis=-1).clip(min=1),
        "predicted": np.where(is_recalled(outcomes, targets, log_probs), targets, predicted),
    }


def probabilities(whole: np.ndarray, size: int) -> np.ndarray:
    """[rows, time, size + 1]: the known symbols, and then all novel ones together."""
    chances = np.exp(whole)
    return np.dstack([chances[..., :size], chances[..., size:].sum(-1)])


def factors_of(predict: str, vocabulary: Vocabulary) -> Arrays:
    """For symbols such as `60:1/2`: under the name of each half, a number for the value that each id has there."""
    halves = np.array([symbol.partition(":")[::2] for symbol in vocabulary.symbols])
    return {name: np.unique_inverse(half)[1] for name, half in zip(predict.split("+"), halves.T, strict=True)}


def of_factors(whole: np.ndarray, targets: np.ndarray, factors: Arrays, with_entropy: bool) -> Arrays:
    """From the distribution of a note's pitch, and from that of its length. NaN for a pair that is no outcome."""
    found = {}
    for name, values in factors.items():
        known = np.exp(whole[..., : len(values)])
        masses = known @ np.eye(values.max() + 1, dtype=np.float32)[values] / known.sum(-1, keepdims=True)
        own = np.take_along_axis(masses, values.take(targets[..., None], mode="clip"), -1)[..., 0]
        found[f"{name}_surprisal"] = np.where(targets < len(values), -np.log2(own.clip(_LEAST_MASS, 1)), np.nan)
        if with_entropy:
            found[f"{name}_entropy"] = 0.0 - (masses * np.log2(masses.clip(min=_LEAST_MASS))).sum(-1)
    return found


def of_times(prediction: Prediction, part: Batch, with_errors: bool) -> Arrays:
    """`time_surprisal`, or all of TIMES. NaN where there is no such time."""
    seconds = np.full((*part.mask.shape, 2), np.nan) if part.seconds is None else part.seconds
    waited, left = seconds[..., 0], seconds[..., 1]
    wait_for_target = prediction.durations(part.targets)[0]
    found = {"time_surprisal": wait_for_target.surprisal(waited)}
    if not with_errors:
        return found
    wait, rest = prediction.durations()
    low, high = rest.interval()
    return found | {
        "usual_seconds": np.where(np.isnan(waited), np.nan, wait_for_target.quantile(0.5)),
        "seconds_error": abs(wait.quantile(0.5) - waited),
        "remaining_seconds_error": abs(rest.quantile(0.5) - left),
        "remaining_coverage": np.where(np.isnan(left), np.nan, (low <= left) & (left <= high)),
    }
