"""Room in a trained network for the symbols, values and columns that are new in the data of `--init`.

What is new starts as a copy of the unknown row, or at zero, so that the network predicts as it did.
"""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Arrays
from ritornel.models.network.attributes import Attributes, described
from ritornel.models.network.design import Design
from ritornel.models.network.encoder import shapes
from ritornel.models.network.predictor import NetworkPredictor
from ritornel.nn.kernels.class_softmax import Classes


def grown(start: NetworkPredictor, corpus: Corpus) -> NetworkPredictor:
    old, weights, known = start.design, dict(start.arrays()), len(start.vocabulary)
    design = old.model_copy(update=described(corpus, old.columns, old.clock))
    rows = np.arange(len(corpus.vocabulary) + 1).clip(max=known)  # the old row that each starts from
    by_row, slots, classes = ["embedding", "following", *["evidence"] * old.bayes], rows, rows
    if old.row_classes and (added := len(rows) - known - 1):  # the new symbols get a class of their own
        own = [*old.row_classes[:-1], *[count := max(old.row_classes) + 1] * added, old.row_classes[-1]]
        design, classes = design.model_copy(update={"row_classes": own}), np.append(np.arange(count), own[-1])
        slots = Classes.of(old.row_classes).slots[rows][np.argsort(Classes.of(own).slots)]
    elif old.row_classes:
        classes = np.arange(max(old.row_classes) + 1)
    sources = dict.fromkeys(by_row, rows) | dict.fromkeys(["softmax.weight", "softmax.bias"], slots)
    sources |= dict.fromkeys(["softmax.class_layer.weight", "softmax.class_layer.bias", "repeat.kind_bias"], classes)
    weights |= {name: weights[name][source] for name, source in sources.items() if name in weights}
    sizes, rng = shapes(corpus.vocabulary, design), np.random.default_rng(0)
    for name in sorted(sizes.keys() - weights.keys() - {"values", "numbers"}) if design.clock != old.clock else ():
        weights[name] = rng.normal(0, 0.1 * (name == "time_input.weight"), sizes[name]).astype(np.float32)
    if "values" in sizes:
        weights |= _attribute_weights(old, design, weights, sizes["values"][1])
    return NetworkPredictor(corpus.vocabulary, design, weights)


def _attribute_weights(old: Design, design: Design, weights: Arrays, size: int) -> Arrays:
    before, now = (Attributes(own.columns, own.clock) for own in (old, design))
    values, numbers = (weights.get(name, np.empty((0, size), np.float32)) for name in ("values", "numbers"))
    places = {key: place for place, key in enumerate(before.rows)}
    values = np.pad(values, ((0, 1), (0, 0)))[[places.get(key, places.get((key[0], "?"), -1)) for key in now.rows]]
    start, stop = (Attributes(own.columns, None).width for own in (old, design))
    numbers = np.insert(numbers, [start] * (stop - start), 0, 0)
    return {"values": values, "numbers": np.pad(numbers, ((0, now.width - len(numbers)), (0, 0)))}
