"""What a novel symbol costs. Tables, streams and hypotheses all ask here, so that they agree."""

import numpy as np

from ritornel.core.events import Outcomes
from ritornel.core.predictor import Predictor
from ritornel.core.speller import LogProb, Speller
from ritornel.data.reading import Reading
from ritornel.errors import InputError


def speller_for(predictor: Predictor, reading: Reading, spell: bool | None) -> Speller | None:
    """The speller that `--spell` or `--no-spell` asks for, or with neither, the one that suits the model."""
    if spell:
        if not predictor.vocabulary.takes_any:
            raise InputError("--spell is for unknown words, and this model's closed vocabulary has no room for any")
        return predictor.speller.strict
    if spell is not None or not predictor.vocabulary.takes_any:
        return None
    # To a rule that compares names, one new name is as good as another. But a log's symbols are its activities, and
    # one that never occurred is news wherever it stands.
    is_log = reading.symbol and not reading.split_cells
    return None if predictor.compares_names and not is_log else predictor.speller


def symbol_log_probs(
    unspelled: LogProb, ids: np.ndarray, outcomes: Outcomes, speller: Speller | None, shares: np.ndarray
) -> np.ndarray:
    """Of the symbols that have the `ids` [..., k] and, if there is a `speller`, the log `shares` that it gave them."""
    log_probs = speller.log_prob(unspelled, ids, outcomes, shares) if speller else unspelled(ids)
    # A forgotten name is new again, on top of what a rule gives it. Where it is spelled, that is counted already.
    renewed = outcomes.forgotten(ids) & (shares == -np.inf)
    if not renewed.any():
        return log_probs
    return np.where(renewed, np.logaddexp(log_probs, unspelled(outcomes.new[..., None])), log_probs)
