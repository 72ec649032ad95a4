"""The options of `ritornel evaluate --anomaly`."""

from functools import partial
from typing import Annotated

import typer

_option = partial(typer.Option, rich_help_panel="Finding anomalies")


class AnomalyOptions:
    anomaly: Annotated[str | None, _option(metavar="COLUMN", help="The labels: adds AUC, precision and recall.")]
    anomaly_score: Annotated[str | None, _option(help="A sequence's max (default), mean or sum of surprisal.")]
    normal: Annotated[str | None, _option(metavar="DATA", help="Held-out normal data, on which to set the threshold.")]
    false_alarms: Annotated[float | None, _option(help="The share of it that may raise an alarm (default 0.01).")]
    threshold: Annotated[float | None, _option(metavar="BITS", help="Or give the threshold yourself.")]
