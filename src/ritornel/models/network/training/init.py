"""What a network takes from the model of `--init`: its weights, and samples of what it knew."""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Arrays
from ritornel.fitting import rehearsal
from ritornel.fitting.digest import digest
from ritornel.fitting.job import Job
from ritornel.models.network.design import NO_CORE, Design
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.models.network.training.plan import Rehearsal
from ritornel.nn.kernels.class_softmax import Classes

_MOST_SAMPLED = 1_000_000  # symbols
_VALIDATING = 2_000  # symbols among the samples; they are scored at every check, so they must be few
_SAMPLING_TIME = 0.2  # of a time limit


def fingerprint(corpus: Corpus) -> str:
    """It leaves out the labels, so that corrected ones replace the old."""
    return digest(corpus.ids, corpus.offsets)


def keeps_its_task(old: Design, design: Design) -> bool:
    """Whether both predict symbols, or the new classifier has every label of the old."""
    return bool(old.labels) == bool(design.labels) and set(old.labels) <= set(design.labels)


def rehearsal_of(job: Job, design: Design, ratio: float) -> Rehearsal | None:
    """None where there is nothing to forget. On its own data again, a model's samples would only hold it back."""
    old = job.init
    if not (ratio and isinstance(old, NetworkPredictor) and keeps_its_task(old.design, design)):
        return None
    if old.design.trained_on == fingerprint(job.training):
        return None
    columns = [column for column in old.design.columns if not column.dates]
    pools = {column.name: np.array(column.scale or column.values or [np.nan]) for column in columns}
    symbols = int(np.clip(len(job.training.ids), rehearsal.SYMBOLS, _MOST_SAMPLED))
    rng = np.random.default_rng([job.seed, 3])
    samples = rehearsal.samples(old, job.training, rng, symbols, pools, job.stage(share=_SAMPLING_TIME).deadline)
    if design.labels:
        samples = samples.with_ends()
    training, validation = samples.hold_out(min(0.1, _VALIDATING / len(samples.ids)), rng)
    return Rehearsal(training, validation, ratio)


def carried_weights(start: NetworkPredictor, design: Design) -> Arrays:
    """The weights that keep their meaning. Features carry over to other labels, and to or from none."""
    old, weights = start.design, dict(start.arrays())
    afresh = ["evidence"]
    if not keeps_its_task(old, design):
        afresh.append("output.")
    elif design.labels:
        weights |= {name: _by_label(weights[name], old, design) for name in ("output.weight", "output.bias")}
    if old.core == NO_CORE != design.core:
        afresh += ["softmax.", "novelty.", "output."]
    elif bool(old.labels) != bool(design.labels) and old.core != NO_CORE:
        slots = Classes.of(old.row_classes).slots if old.row_classes else slice(None)
        table = weights["embedding"] if "embedding" in weights else weights["softmax.weight"][slots]
        weights["embedding"] = table * np.float32(old.gain / design.gain)
        afresh.append("clues")
    return {name: array for name, array in weights.items() if not name.startswith(tuple(afresh))}


def earlier_evidence(start: NetworkPredictor | None, design: Design, rows: int) -> np.ndarray:
    """The counted evidence of a classifier, in the shape of the new one's; zeros if it has none to give."""
    if start and start.design.bayes and design.bayes and keeps_its_task(start.design, design):
        return _by_label(start.arrays()["evidence"].T, start.design, design).T
    return np.zeros((rows if design.bayes else 1, len(design.labels)), np.float32)


def _by_label(rows: np.ndarray, old: Design, design: Design) -> np.ndarray:
    """The old labels' rows in their new places. A new label starts at their mean."""
    arranged = np.repeat(rows.mean(0, keepdims=True), len(design.labels), 0)
    arranged[[design.labels.index(label) for label in old.labels]] = rows
    return arranged
