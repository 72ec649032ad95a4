"""The distribution that a predictor returns, and the one rule for what counts as right."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ritornel.core.durations import Durations
from ritornel.core.events import Outcomes

TIE = 1e-6  # log probabilities this close are equal


def credit(log_probs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """1/k where the answer in `columns` [...] is one of the k likeliest of `log_probs` [..., answers], and otherwise 0.

    An answer in a negative column, or one without any probability, is wrong.
    """
    own = np.take_along_axis(log_probs, columns[..., None], -1)
    right = (own[..., 0] >= log_probs.max(-1) - TIE) & (columns >= 0) & (own[..., 0] > -np.inf)
    shares = np.zeros(right.shape)
    shares[right] = 1 / np.count_nonzero(log_probs[right] >= own[right] - TIE, axis=-1)
    return shares


class Prediction(ABC):
    """A distribution over the next symbol at each of [batch, time] positions, computed only as far as it is asked.

    All figures are natural logarithms. What it gives for a padded position is arbitrary.
    """

    hidden: np.ndarray | None = None  # [batch, time, units], where a network made it

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes

    @abstractmethod
    def distribution(self) -> np.ndarray:
        """Log probabilities [batch, time, outcomes.width]."""

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        """[batch, time, k] ids to their log probabilities; -inf for an id that is not a possible outcome."""
        chosen = np.take_along_axis(self.distribution(), self.outcomes.columns(candidates), -1)
        return np.where(self.outcomes.possible(candidates), chosen, np.float32(-np.inf))

    def credit(self, targets: np.ndarray) -> np.ndarray:
        """For `targets` [batch, time]. A prediction that overrides this must give the same, sooner."""
        return credit(self.distribution(), self.outcomes.columns(targets[..., None])[..., 0])

    def allowed(self, candidates: np.ndarray) -> np.ndarray:
        """Which of the ids [batch, time, k] keep to a `ruled` predictor's rule. Once it has been broken, all do."""
        raise NotImplementedError

    def labels(self) -> np.ndarray:
        """A classifier's log probabilities [batch, labels], if each sequence ended with its last input here."""
        raise NotImplementedError

    def durations(self, following: np.ndarray | None = None) -> tuple[Durations, Durations]:
        """From a `timed` predictor: the time to the next event, and to the last. `following` has the next ids."""
        raise NotImplementedError

    def top(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The log probabilities and ids [batch, time, count] of the likeliest outcomes; ties keep the order of ids."""
        log_probs = self.distribution()
        columns = np.argsort(-log_probs, kind="stable")[..., :count]
        return np.take_along_axis(log_probs, columns, -1), self.outcomes.ids(columns)

    def sample(self, rng: np.random.Generator, temperature: float = 1.0) -> np.ndarray:
        """Ids [batch, time], other than `<new>`. Temperature 0 takes the likeliest."""
        log_probs = np.where(self.outcomes.ids() == self.outcomes.new[..., None], -np.inf, self.distribution())
        columns = (log_probs + temperature * rng.gumbel(size=log_probs.shape)).argmax(-1)
        return self.outcomes.ids(columns[..., None])[..., 0]


def credit_among(prediction: Prediction, targets: np.ndarray, choices: Sequence[int] = ()) -> np.ndarray:
    """Where only the ids in `choices` compete, if there are any."""
    if not choices:
        return prediction.credit(targets)
    is_target = targets[..., None] == np.array(choices)
    log_probs = prediction.log_prob(np.broadcast_to(choices, is_target.shape))
    return credit(log_probs, np.where(is_target.any(-1), is_target.argmax(-1), -1))


class DensePrediction(Prediction):
    """For a predictor that computes every outcome at once: `log_probs` is [batch, time, outcomes.width]."""

    def __init__(self, outcomes: Outcomes, log_probs: np.ndarray) -> None:
        super().__init__(outcomes)
        self._log_probs = log_probs

    def distribution(self) -> np.ndarray:
        return self._log_probs
