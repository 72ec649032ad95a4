"""What a classifier predicts, where it has its labels' probabilities at hand."""

import numpy as np

from ritornel.core.events import Outcomes
from ritornel.core.prediction import Prediction
from ritornel.errors import InputError


class LabelPrediction(Prediction):
    def __init__(self, outcomes: Outcomes, log_probs: np.ndarray) -> None:
        """`log_probs` is [batch, labels]."""
        super().__init__(outcomes)
        self._log_probs = log_probs

    def labels(self) -> np.ndarray:
        return self._log_probs

    def distribution(self) -> np.ndarray:
        raise InputError("this model is a classifier, and gives no scores for symbols; use classify or evaluate")
