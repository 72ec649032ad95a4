"""The weights with which training begins."""

import math

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Arrays
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.network.design import Design
from ritornel.models.network.encoder import aligned, shapes
from ritornel.models.network.novelty import rare_chances
from ritornel.models.network.training.fused_layer import ALPHA
from ritornel.nn.kernels import repeat
from ritornel.nn.kernels.class_softmax import Classes

_ZEROS = "values", "numbers", "following", "softmax.bias", "repeat.kind_bias"
_TABLE_BOUND = 0.1
_CLUE_DEVIATION = 0.03


def unigram_biases(design: Design, training: Corpus) -> Arrays:
    """With these, a network starts as a unigram model."""
    counts = training.counts()
    mass = counts + 0.5
    mass[-1] += counts @ rare_chances(counts)
    masses = {"softmax.bias": mass}
    if design.row_classes:
        masses["softmax.bias"] = mass[Classes.of(design.row_classes).members]
        masses["softmax.class_layer.bias"] = np.bincount(design.row_classes, mass)
    return {name: np.log(own / own.mean()).astype(np.float32) for name, own in masses.items()}


def random_weights(vocabulary: Vocabulary, design: Design, rng: np.random.Generator) -> Arrays:
    """For a design that suits `FusedUpdater`. They have the distributions that its PyTorch module would give them."""
    sizes = shapes(vocabulary, design)
    weights = {}
    for name, shape in sizes.items():
        inputs = sizes.get(name.replace(".bias", ".weight"), ())[1:] or (design.hidden,)
        bound = 0 if name in _ZEROS else _TABLE_BOUND if name == "softmax.weight" else inputs[0] ** -0.5
        weights[name] = aligned(np.asarray(rng.uniform(-bound, bound, shape), np.float32))

    if design.core == "lstm":  # the forget gates start open
        weights["cores.0.bias_ih_l0"][design.hidden : 2 * design.hidden] += 1
    if design.core == "scrn":
        weights[ALPHA][:] = math.log(design.alpha / (1 - design.alpha))
    if design.core == "elman" and design.diagonal:
        weights["cores.0.layers.0.recurrence.weight"][:] = design.diagonal * np.eye(design.hidden)
    if design.clue_sizes:
        weights["clues"][:] = rng.normal(0, _CLUE_DEVIATION, sizes["clues"])
    if design.repeats:
        weights["clues"][design.clue_sizes[0] : 2 * design.clue_sizes[0]] = 0  # positions beyond training's say nothing
        weights["repeat.scores.weight"] *= repeat.FIRST_GAIN
        weights["repeat.scores.bias"][:] = repeat.first_scores(design.reach, design.longest_match)
        weights["repeat.kind_scale"][...] = repeat.FIRST_KIND_SCALE
    return weights
