"""Room in a trained network for the symbols, values and columns that are new in the data of `--init`.

What is new starts as a copy of the unknown row, or at zero, so that the network predicts as it did.
"""

import math
from dataclasses import replace

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Arrays
from ritornel.models.network.attributes import Attributes, described
from ritornel.models.network.design import NO_CORE, Design
from ritornel.models.network.encoder import shapes
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.nn.kernels.class_softmax import Classes

_CLOCK_DEVIATION = 0.1  # of the first layer of a new clock; were both layers zero, neither would get a gradient


def grown(start: NetworkPredictor, corpus: Corpus) -> NetworkPredictor:
    old, weights = start.design, dict(start.arrays())
    design = old if old.core == NO_CORE else old.model_copy(update=described(corpus, old.columns, old.clock))
    rows = np.arange(len(corpus.vocabulary) + 1).clip(max=len(start.vocabulary))  # the old row that each starts from
    rng = np.random.default_rng(0)
    if len(corpus.vocabulary) > len(start.vocabulary):
        design = _with_rows(design, len(rows))
        weights |= _symbol_weights(old, design, weights, rows, rng)
    sizes = shapes(corpus.vocabulary, design)
    if design.clock != old.clock:
        for name in sorted(sizes.keys() - weights.keys() - {"values", "numbers"}):
            deviation = _CLOCK_DEVIATION if name == "time_input.weight" else 0
            weights[name] = rng.normal(0, deviation, sizes[name]).astype(np.float32)
    if "values" in sizes:
        weights |= _attribute_weights(old, design, weights, sizes["values"][1])
    return NetworkPredictor(corpus.vocabulary, design, weights)


def _with_rows(design: Design, rows: int) -> Design:
    if design.row_classes:  # the new symbols get a class of their own
        *known, unknown = design.row_classes
        new = [max(design.row_classes) + 1] * (rows - len(design.row_classes))
        design = design.model_copy(update={"row_classes": [*known, *new, unknown]})
    if design.memory and design.memory.transitions > 1:
        design = design.model_copy(update={"memory": replace(design.memory, transitions=rows)})
    return design


def _symbol_weights(old: Design, design: Design, weights: Arrays, rows: np.ndarray, rng: np.random.Generator) -> Arrays:
    """The weights that have a part for each symbol."""
    slots = classes = rows
    if old.row_classes and design.row_classes:
        classes = np.append(np.arange(max(old.row_classes) + 1), old.row_classes[-1])
        slots = Classes.of(old.row_classes).slots[rows][np.argsort(Classes.of(design.row_classes).slots)]
    sources = {
        "embedding": rows,
        "following": rows,
        "memory.embedding": rows,
        "softmax.weight": slots,
        "softmax.bias": slots,
        "softmax.class_layer.weight": classes,
        "softmax.class_layer.bias": classes,
        "repeat.kind_bias": classes,
    }
    if old.bayes:
        sources["evidence"] = rows
    changed = {name: weights[name][source] for name, source in sources.items() if name in weights}
    old_rows = rows[-1] + 1
    if old.memory and old.memory.transitions > 1:
        units = old.memory.hidden
        by_symbol = weights["memory.recurrent"].reshape(units, old_rows, units)
        changed["memory.recurrent"] = by_symbol.take(rows, 1).reshape(units, -1)
    if "drn_embedding" in weights:
        size = weights["drn_embedding"].shape[1]
        by_pair = weights["drn_embedding"].reshape(math.comb(old.window, 2), old_rows, size)
        changed["drn_embedding"] = by_pair.take(rows, 1).reshape(-1, size)
    if "codes" in weights:  # ERBP tells symbols apart by these, so each needs its own
        codes = weights["codes"]
        new_codes = rng.normal(0, codes.std(), (len(rows) - old_rows, codes.shape[1]))
        changed["codes"] = np.vstack([codes, new_codes], dtype=np.float32)
    return changed


def _attribute_weights(old: Design, design: Design, weights: Arrays, size: int) -> Arrays:
    before, now = (Attributes(own.columns, own.clock) for own in (old, design))
    values, numbers = (weights.get(name, np.empty((0, size), np.float32)) for name in ("values", "numbers"))
    places = {key: place for place, key in enumerate(before.rows)}
    values = np.pad(values, ((0, 1), (0, 0)))[[places.get(key, places.get((key[0], "?"), -1)) for key in now.rows]]
    start, stop = (Attributes(own.columns, None).width for own in (old, design))
    numbers = np.insert(numbers, [start] * (stop - start), 0, 0)
    return {"values": values, "numbers": np.pad(numbers, ((0, now.width - len(numbers)), (0, 0)))}
