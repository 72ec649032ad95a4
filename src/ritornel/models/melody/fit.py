"""The recipe of `--model auto` on melodies.

The network learns how far to trust the counts, so a training melody is described by counts that leave it out, as a
new one would be. The schedule is fixed, and so no melody has to be held back.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pydantic import Field

from ritornel.core.attributes import TIMED, Heard
from ritornel.core.family import Structure
from ritornel.core.sequences import pack_notes, renumbered
from ritornel.core.viewpoints import check_timed, classes_read
from ritornel.data.melody import MARKS, PITCHES
from ritornel.errors import InputError
from ritornel.fitting import loop
from ritornel.fitting.checkpoint import resumes_earlier_release
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.fitting.optimiser import RowAdam
from ritornel.fitting.settings import LoopSettings, by_size
from ritornel.models.melody.features import Counts, Melody
from ritornel.models.melody.predictor import Attribute, Design, MelodyPredictor, Symbol
from ritornel.models.melody.scorer import random_weights
from ritornel.models.melody.scorer_kernels import candidate_gradients

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, codes and the right candidates

_FOLDS = 10
_BLOCK = 16_000  # notes whose features are in memory together
_PIECE = 500  # notes; a longer melody is cut, so that even a single one can be left out a part at a time
_MARGIN, _FAR = 2, 3  # semitones beyond the range of the data that are always candidates, and how many others are drawn
_UNTIMED = 0.1  # the share of melodies shown without their timing, which generated and typed notes lack
_UNMARKED = 0.3  # and without their key, or their phrases, which many files lack
_FEWEST_REHEARSED = 4_000  # notes of the melodies of --init; on fewer, the network would learn them by heart


class Settings(Design):
    epochs: int = Field(6, ge=1)  # passes over the data
    rate: float = Field(0.006, gt=0)  # AdamW's
    batch: int = Field(32, ge=1)  # notes in an update
    dropout: float = Field(0.1, ge=0, lt=1)  # on the hidden units
    weight_decay: float = Field(0.5, ge=0)  # AdamW's
    transposed: float = Field(0.05, ge=0, le=1)  # the share shown in other keys; giving it, but for 1, ends keyless


def defaults(notes: int) -> dict[str, Any]:
    return {
        "hidden": 48 if notes < 30_000 else 96,
        "epochs": round(by_size(notes, {200: 16, 2_000: 6, 30_000: 6, 200_000: 2})),
        "weight_decay": round(by_size(notes, {200: 2.0, 5_000: 0.5, 100_000: 0.1}), 2),
    }


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def fit(job: Job) -> MelodyPredictor:
    settings, start, corpus = settle(job), job.init if isinstance(job.init, MelodyPredictor) else None, job.training
    job.report["settings"] = settings.model_dump()
    spans = [
        slice(first, min(first + _PIECE, stop))
        for begin, stop in itertools.pairwise(corpus.offsets)
        for first in range(begin, stop, _PIECE)
    ]
    design = Design.parse(settings.model_dump(include=set(Design.model_fields)))
    notes = [
        Heard(corpus.ids[span], {name: values[span] for name, values in corpus.features.items()}) for span in spans
    ]
    packed = pack_notes(notes, job.vocabulary, classes_read(design.of_pitch))
    if start:
        earlier = renumbered(start.training, start.vocabulary, job.vocabulary)
        packed = {name: np.append(own, earlier[name]) for name, own in packed.items()}
    predictor = MelodyPredictor(job.vocabulary, _symbol(job), design, packed)
    rng = np.random.default_rng([job.seed, 9])
    melodies: dict[int, Melody] = {}  # those to train on, by their numbers among the stored ones
    for number, (ids, attributes) in enumerate(notes):
        shown = {name: values for name, values in attributes.items() if name not in MARKS or rng.random() > _UNMARKED}
        melodies[number] = predictor.melody(ids, shown)
    if start:
        predictor.take_weights(start)
        if not resumes_earlier_release(job):
            melodies |= _rehearsed(predictor, len(notes), max(_FEWEST_REHEARSED, len(corpus.ids)), rng)
    for index, (name, network) in enumerate(predictor.networks.items()):
        rng = np.random.default_rng([job.seed, index])
        if not start:
            network.weights = random_weights(network.shapes, rng)
        if job.report.get("stopped") != INTERRUPTED:
            stage = job.stage(name, 1 / (len(predictor.networks) - index))
            loop.fit(_Learner(network, melodies, settings, rng), stage)
    return predictor


def _rehearsed(predictor: MelodyPredictor, first: int, notes: int, rng: np.random.Generator) -> dict[int, Melody]:
    """About so many `notes` of the melodies of --init, which are stored from the number `first` on."""
    chosen = {}
    for number in rng.permutation(np.arange(first, len(predictor.melodies))).tolist():
        chosen[number] = predictor.melodies[number]
        notes -= len(predictor.sequences[number])
        if notes <= 0:
            break
    return chosen


def _symbol(job: Job) -> Symbol:
    return "pitch" if job.reading.predict == "pitch" else "both" if "+" in job.reading.predict else "rhythm"


def settle(job: Job) -> Settings:
    fixed: dict[str, Any] = {"reach": 0} if job.structure.relations == "none" else {}
    values = defaults(len(job.training.ids))
    earlier_release = resumes_earlier_release(job)
    if job.init is not None:
        if not isinstance(job.init, MelodyPredictor) or job.init.symbol != _symbol(job):
            raise InputError("--init needs a model that --model auto made from melodies, with the same --predict")
        fixed = job.init.design.model_dump()
        if not earlier_release:
            rehearsed = min(len(job.init.training["text"]), max(_FEWEST_REHEARSED, len(job.training.ids)))
            values = defaults(len(job.training.ids) + rehearsed)
        values |= {"rate": 0.002, "weight_decay": 0.1}
    given = {"viewpoints": job.reading.attribute_names} if job.reading.attributes else {}
    settings = Settings.parse(values | fixed | given | job.settings)
    if not job.init:
        settings = _with_key_settings(settings, earlier_release)
    for name, value in fixed.items():
        if getattr(settings, name) != value:
            raise InputError(f"{name} must stay {value} with {'--init' if job.init else '--relations none'}")
    check_timed(settings.classes, job.training)
    if settings.of_pitch and _symbol(job) == "rhythm":
        raise InputError(f"the viewpoint {settings.of_pitch[0]} is one of pitch, which --predict leaves out")
    return settings


def _with_key_settings(settings: Settings, earlier_release: bool) -> Settings:
    """A model is keyless, unless the user asked for something that depends on absolute pitch."""
    given = settings.model_fields_set
    keyless = settings.keyless
    if "keyless" not in given:
        counted = {part for name in settings.viewpoints for part in name.split("+")}
        absolute = earlier_release or "transposed" in given or not counted.isdisjoint(["pitch", "pitch-class"])
        keyless = settings.intervals and (settings.transposed == 1 or not absolute)
    finds_key = settings.finds_key if "finds_key" in given else keyless and not earlier_release
    return settings.model_copy(update={"keyless": keyless, "finds_key": finds_key})


class _Learner(loop.Learner):
    """A group is a block of melodies, as large as memory allows, which gets all its epochs at once."""

    warm_up = 30

    def __init__(
        self, network: Attribute, melodies: dict[int, Melody], own: Settings, rng: np.random.Generator
    ) -> None:
        self._network, self._melodies, self._own, self.title = network, melodies, own, network.features.target
        flat = np.concatenate([weight.ravel() for weight in network.weights.values()])[None]
        self._gradient, ends = np.zeros_like(flat), np.cumsum([weight.size for weight in network.weights.values()])
        self._parts, self._gradients = (
            tuple(map(np.reshape, np.split(whole[0], ends[:-1]), network.shapes.values()))
            for whole in (flat, self._gradient)
        )
        network.weights = dict(zip(network.shapes, self._parts, strict=True))
        values = np.concatenate([melody[network.features.target] for melody in melodies.values()])
        self._near = (network.candidates >= values.min() - _MARGIN) & (network.candidates <= values.max() + _MARGIN)
        self._blocks = np.array_split(rng.permutation(list(melodies)), min(len(melodies), -(-len(values) // _BLOCK)))
        settings = LoopSettings(epochs=1, rate=own.rate, weight_decay=own.weight_decay, clipping="none", setbacks=1)
        super().__init__({"all": flat}, RowAdam({"all": flat}, settings, 0.99, {"all": 1e-6}), own.epochs * len(values))

    def identity(self) -> object:
        return self._own.identity()

    def groups(self, _epoch: int) -> list[np.ndarray]:
        return self._blocks

    def updates(self, group: np.ndarray, rate: Callable[[], float], rng: np.random.Generator) -> loop.Updates:
        own, (features, codes, targets) = self._own, self._block(group, rng)
        order = np.concatenate([rng.permutation(len(targets)) for _ in range(own.epochs)])
        for first in range(0, len(order), own.batch):
            chosen = order[first : first + own.batch]
            keep = (rng.random((len(chosen), own.hidden)) >= own.dropout) / np.float32(1 - own.dropout)
            examples = features[chosen], codes[chosen], targets[chosen]
            loss = candidate_gradients(*examples, keep, self._parts, self._gradients)
            self.optimiser.step([{"all": [(None, self._gradient)]}], rate())
            yield len(chosen), loss

    def _block(self, block: np.ndarray, rng: np.random.Generator) -> Examples:
        network, examples = self._network, []
        usual, far = network.candidates[self._near], network.candidates[~self._near]
        for fold in np.array_split(block, min(len(block), math.ceil(_FOLDS / len(self._blocks)))):
            counts = network.counted.counts(left_out=set(fold.tolist()))
            for index in fold:
                candidates = np.sort(np.append(usual, rng.choice(far, min(_FAR, len(far)), replace=False)))
                examples.append(_examples(network, dict(self._melodies[index]), candidates, counts, self._own, rng))
        features, codes, targets = map(np.concatenate, zip(*examples, strict=True))
        return features, codes, targets


def _examples(
    attribute: Attribute,
    melody: dict[str, np.ndarray],
    candidates: np.ndarray,
    counts: Counts,
    settings: Settings,
    rng: np.random.Generator,
) -> Examples:
    values = melody[attribute.features.target]
    targets = np.searchsorted(candidates, values).clip(max=len(candidates) - 1)
    usable = candidates[targets] == values  # a length outside the vocabulary is no candidate
    if attribute.features.finds_key:
        usable[0] = False  # the first note is not the network's to score
    if attribute.features.relative and rng.random() < settings.transposed:
        shift = int(np.clip(rng.integers(-18, 19), -values.min(), PITCHES - 1 - values.max()))
        melody["pitch"], candidates = values + shift, (candidates + shift) % PITCHES
    if TIMED.keys() & melody and rng.random() < _UNTIMED:
        melody |= {name: np.zeros_like(values) for name in TIMED if name in melody}
    before = {name: column[:-1] for name, column in melody.items()}
    features, codes = attribute.features.describe(before, candidates, len(values), counts, attribute.centre)
    return (features, codes, targets) if usable.all() else (features[usable], codes[usable], targets[usable])
