"""How well surprisal finds the sequences that a column marks as anomalous."""

import logging
import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from ritornel import lazy_pandas as pd
from ritornel.data.reading import Record
from ritornel.data.tables import cell_text, find_column
from ritornel.errors import InputError
from ritornel.options import Options
from ritornel.scoring.engine import Scored

_MARKS = dict.fromkeys(("1", "true", "yes", "anomaly", "anomalous", "abnormal"), True)
_MARKS |= dict.fromkeys(("0", "false", "no", "normal", ""), False)
_DECIMALS = 4  # equal sequences must tie, whatever rounding their batches caused


class Detection(Options):
    anomaly_score: Literal["max", "mean", "sum"] = "max"  # of a sequence's surprisals
    threshold: float | None = None  # bits; a higher score is an alarm
    false_alarms: float = Field(0.01, ge=0, lt=1)  # the share of normal sequences that may pass a fitted threshold

    @classmethod
    def take(cls, options: dict[str, Any], column: str | None, has_normal: bool) -> Self:
        """Remove its own keys from `options`, and refuse those that would do nothing."""
        given = {name: value for name in cls.model_fields if (value := options.pop(name, None)) is not None}
        if column is None and (given or has_normal):
            raise InputError(f"--{next(iter(given), 'normal').replace('_', '-')} needs --anomaly COLUMN")
        if "threshold" in given and (has_normal or "false_alarms" in given):
            raise InputError("give --threshold, or have it fitted with --normal and --false-alarms, not both")
        return cls.parse(given)


class SequenceScores:
    """Collects each sequence's score over blocks, and its label if there is a `column`."""

    def __init__(self, detection: Detection, column: str | None = None) -> None:
        self._summary, self._column = getattr(np, detection.anomaly_score), column
        self._pieces: list[np.ndarray] = []
        self.scores: list[float] = []
        self.labels: list[bool] = []

    def add(self, scored: Scored) -> None:
        for record, surprisal in zip(scored.records, scored.oddness(), strict=True):
            self._pieces.append(surprisal)
            if record.ends:
                whole, self._pieces = np.concatenate(self._pieces), []
                self.scores.append(round(float(self._summary(whole)), _DECIMALS) if len(whole) else 0.0)
                if self._column is not None:
                    self.labels.append(_is_anomalous(record, self._column))


def _is_anomalous(record: Record, column: str) -> bool:
    """A case is anomalous if any of its rows is marked."""
    if not (rows := [*record.cells, *record.silent]):
        raise InputError(f"--anomaly needs a table with the column {column!r}", record.source)
    name, marks = find_column(column, rows[0], record.source), []
    for row in rows:
        mark = cell_text(row.get(name)).strip()
        if (marks_anomaly := _MARKS.get(mark.casefold().removesuffix(".0"))) is None:
            cause = f"{mark[:40]!r} in column {name!r} is no label; use 1/0, true/false, yes/no or anomaly/normal"
            raise InputError(cause, row.source, row.line)
        marks.append(marks_anomaly)
    return any(marks)


def _passing(count: int, false_alarms: float) -> int:
    """How many of `count` normal scores may exceed a threshold; -1 if they are too few for that rate.

    A new normal score is as likely to fall into any of the count + 1 gaps that they leave, so it exceeds the one that k
    of them exceed with a chance of (k + 1) / (count + 1).
    """
    return math.floor(false_alarms * (count + 1) + 1e-9) - 1


def fit_threshold(normal_scores: list[float] | np.ndarray, false_alarms: float) -> float:
    """The lowest of the scores that at most the share `false_alarms` of new ones will exceed; or else the highest."""
    return float(np.sort(normal_scores)[-1 - max(0, _passing(len(normal_scores), false_alarms))])


def _held_out_alarms(normal_scores: np.ndarray, false_alarms: float) -> int:
    """How many exceed the threshold that is fitted to all the others."""
    if len(normal_scores) == 1:
        return 1
    # To leave out a score above the threshold moves the threshold down to the next one.
    passing = max(0, _passing(len(normal_scores) - 1, false_alarms))
    return int((normal_scores > np.sort(normal_scores)[-2 - passing]).sum())


def measure(found: SequenceScores, normal: SequenceScores, detection: Detection) -> dict[str, Any]:
    """AUC, in which a tie is half right, and the counts at a threshold.

    Unless it is given, the threshold is fitted to `normal` or, if that is empty, to the normal sequences of `found`.
    No sequence is then judged by a threshold that it helped to fit, so the rates hold on new ones.
    """
    scores, anomalous = np.array(found.scores), np.array(found.labels, bool)
    usual = scores[~anomalous]
    positives, negatives = int(anomalous.sum()), len(usual)
    if not positives or not negatives:
        raise InputError(
            f"--anomaly needs both kinds of sequence, but {positives} are anomalous and {negatives} normal"
        )
    if detection.threshold is not None:
        threshold, origin = detection.threshold, "given"
        false_alarms = int((usual > threshold).sum())
    else:
        fitted_to = normal.scores or usual.tolist()
        threshold = fit_threshold(fitted_to, detection.false_alarms)
        origin = "--normal" if normal.scores else "the normal sequences of this data"
        if sorted(fitted_to) == sorted(usual.tolist()):
            false_alarms = _held_out_alarms(usual, detection.false_alarms)
        else:
            false_alarms = int((usual > threshold).sum())
        if detection.false_alarms and _passing(len(fitted_to), detection.false_alarms) < 0:
            logging.getLogger("ritornel").warning(
                f"{len(fitted_to):,} normal sequences are too few to keep false alarms to {detection.false_alarms:g}: "
                f"up to 1 in {len(fitted_to) + 1:,} new ones will pass the highest of their scores"
            )
    ranks = pd.Series(scores).rank().to_numpy()
    hits = int((scores[anomalous] > threshold).sum())
    return {
        "anomalies": positives,
        "auc": float(ranks[anomalous].sum() - positives * (positives + 1) / 2) / (positives * negatives),
        "threshold": threshold,
        "threshold_from": origin,
        "alarms": int((scores > threshold).sum()),
        "precision": hits / max(1, hits + false_alarms),
        "recall": hits / positives,
        "false_alarm_rate": false_alarms / negatives,
    }
