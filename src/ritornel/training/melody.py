"""The recipe of `--model auto` on melodies.

The network learns how far to trust the counts, so a training melody is described by counts that leave it out, as a
new one would be. The schedule is fixed, and so no melody has to be held back.
"""

import itertools
import logging
import math
import time
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field

from ritornel.data.batches import corpus_batches
from ritornel.data.corpus import Corpus
from ritornel.data.melody import PITCHES
from ritornel.errors import InputError
from ritornel.kernels.candidates import adamw_step, candidate_gradients
from ritornel.models.melody import Attribute, Design, MelodyPredictor
from ritornel.models.melody_features import TIMING, Melody, automata
from ritornel.training.job import INTERRUPTED, Job
from ritornel.training.progress import Meter
from ritornel.training.settings import by_size

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, codes and the right candidates

_FOLDS = 10
_BLOCK = 16_000  # notes whose features are in memory together
_PIECE = 500  # notes; a longer melody is cut, so that even a single one can be left out a part at a time
_WARM_UP = 30  # updates
_MARGIN, _FAR = 2, 3  # semitones beyond the range of the data that are always candidates, and how many others are drawn
_UNTIMED = 0.1  # the share of melodies shown without their timing, which generated and typed notes lack


class Settings(Design):
    epochs: int = Field(6, ge=1)
    rate: float = Field(0.006, gt=0)
    batch: int = Field(32, ge=1)  # notes
    dropout: float = Field(0.1, ge=0, lt=1)
    weight_decay: float = Field(0.5, ge=0)
    transposed: float = Field(0.05, ge=0, le=1)  # the share of melodies shown in another key or octave


def defaults(notes: int) -> dict[str, Any]:
    return {
        "hidden": 48 if notes < 30_000 else 96,
        "epochs": round(by_size(notes, {200: 16, 2_000: 6, 30_000: 6, 200_000: 2})),
        "weight_decay": round(by_size(notes, {200: 2.0, 5_000: 0.5, 100_000: 0.1}), 2),
    }


def fit(job: Job) -> MelodyPredictor:
    settings, start = _settings(job), job.init
    job.report |= {"settings": settings.model_dump(), "stopped": "finished"}
    corpus = job.training
    spans = [
        slice(first, min(first + _PIECE, stop))
        for begin, stop in itertools.pairwise(corpus.offsets)
        for first in range(begin, stop, _PIECE)
    ]
    earlier = start.sequences if isinstance(start, MelodyPredictor) else []
    design = Design.parse(settings.model_dump(include=set(Design.model_fields)))
    predictor = MelodyPredictor(job.vocabulary, _symbol(job), design, [corpus.ids[span] for span in spans] + earlier)
    if start is not None:
        predictor.attributes.load_state_dict(start.attributes.state_dict())  # type: ignore[union-attr]
    melodies: list[Melody] = [
        predictor.melody(corpus.ids[span], {name: values[span] for name, values in corpus.features.items()})
        for span in spans
    ]
    for index, attribute in enumerate(predictor.attributes.values()):
        deadline = time.monotonic() + (job.deadline - time.monotonic()) / (len(predictor.attributes) - index)
        with Meter(job.progress, attribute.features.target) as meter:
            try:
                if not _train(attribute, melodies, settings, np.random.default_rng([job.seed, index]), deadline, meter):
                    job.report["stopped"] = "time limit"
            except KeyboardInterrupt:
                job.report["stopped"] = INTERRUPTED
                break
        job.report["symbols_per_second"] = round(meter.speed)
    if job.validation is not None:
        job.report["valid_bits"] = _bits(predictor, job.validation)
    return predictor.eval()


def _symbol(job: Job) -> Literal["pitch", "rhythm", "both"]:
    return "pitch" if job.reading.predict == "pitch" else "both" if "+" in job.reading.predict else "rhythm"


def _settings(job: Job) -> Settings:
    if job.device != "cpu":
        raise InputError("the melody model trains on the CPU; leave out --device, or name a --model")
    if job.resume:
        logging.getLogger("ritornel").info("The melody model keeps no checkpoints; starting from the beginning.")
    fixed: dict[str, Any] = {"reach": 0} if job.structure.relations == "none" else {}
    values = defaults(len(job.training.ids))
    if job.init is not None:
        if not isinstance(job.init, MelodyPredictor) or job.init.symbol != _symbol(job):
            raise InputError("--init needs a model that --model auto made from melodies, with the same --predict")
        fixed, values = job.init.design.model_dump(), values | {"rate": 0.002, "weight_decay": 0.1}
    settings = Settings.parse(values | fixed | job.settings)
    for name, value in fixed.items():
        if getattr(settings, name) != value:
            raise InputError(f"{name} must stay {value} with {'--init' if job.init else '--relations none'}")
    if settings.rhythm and "duration" not in job.training.features:
        raise InputError("rhythm=true needs durations: read kern, ABC, MIDI or MusicXML files")
    return settings


def _train(
    attribute: Attribute,
    melodies: list[Melody],
    settings: Settings,
    rng: np.random.Generator,
    deadline: float,
    meter: Meter,
) -> bool:
    """AdamW at a rate that falls linearly to zero. Returns False if the clock had a say."""
    parameters = list(attribute.scorer.parameters())
    flat = torch.nn.utils.parameters_to_vector(parameters).detach()
    torch.nn.utils.vector_to_parameters(flat, parameters)  # they become views, which the kernels update in place
    weights = tuple(parameter.detach().numpy() for parameter in parameters)
    gradient, mean, square = np.zeros((3, len(flat)), np.float32)
    pieces = np.split(gradient, np.cumsum([weight.size for weight in weights])[:-1])
    gradients = tuple(piece.reshape(weight.shape) for piece, weight in zip(pieces, weights, strict=True))

    planned = settings.epochs * sum(len(melody[attribute.features.target]) for melody in melodies)
    started, notes, step, on_time = time.monotonic(), 0, 0, True
    for features, codes, targets in _blocks(attribute, melodies, settings, rng):
        order = np.concatenate([np.empty(0, int), *(rng.permutation(len(targets)) for _ in range(settings.epochs))])
        for first in range(0, len(order), settings.batch):
            clock = 2 * (time.monotonic() - started) / max(deadline - started, 1e-9) - 1
            on_time &= clock <= notes / planned
            if clock >= 1:
                return False
            chosen, step = order[first : first + settings.batch], step + 1
            keep = (rng.random((len(chosen), settings.hidden)) >= settings.dropout) / np.float32(1 - settings.dropout)
            loss = candidate_gradients(features[chosen], codes[chosen], targets[chosen], keep, weights, gradients)
            if not math.isfinite(loss):
                raise InputError(f"training diverged at rate={settings.rate}; set a lower one")
            rate = settings.rate * min(step / _WARM_UP, 1 - max(notes / planned, clock))
            adamw_step(flat.numpy(), gradient, mean, square, step, rate, settings.weight_decay)
            notes += len(chosen)
            meter.update(len(chosen), loss, notes / planned)
    return on_time


def _blocks(
    attribute: Attribute, melodies: list[Melody], settings: Settings, rng: np.random.Generator
) -> Iterator[Examples]:
    """The examples of all melodies, in as few blocks as memory allows. Each block gets all its epochs at once."""
    values = np.concatenate([melody[attribute.features.target] for melody in melodies])
    near = (attribute.candidates >= values.min() - _MARGIN) & (attribute.candidates <= values.max() + _MARGIN)
    usual, far = attribute.candidates[near], attribute.candidates[~near]
    blocks = min(len(melodies), math.ceil(len(values) / _BLOCK))
    for block in np.array_split(rng.permutation(len(melodies)), blocks):
        examples = []
        for fold in np.array_split(block, min(len(block), math.ceil(_FOLDS / blocks))):
            counts = automata(attribute.counted, left_out=set(fold.tolist()))
            for index in fold:
                candidates = np.sort(np.append(usual, rng.choice(far, min(_FAR, len(far)), replace=False)))
                examples.append(_examples(attribute, dict(melodies[index]), candidates, counts, settings, rng))
        features, codes, targets = map(np.concatenate, zip(*examples, strict=True))
        del examples
        yield features, codes, targets


def _examples(
    attribute: Attribute,
    melody: dict[str, np.ndarray],
    candidates: np.ndarray,
    counts: list[np.ndarray],
    settings: Settings,
    rng: np.random.Generator,
) -> Examples:
    values = melody[attribute.features.target]
    targets = np.searchsorted(candidates, values).clip(max=len(candidates) - 1)
    usable = candidates[targets] == values  # a length outside the vocabulary is no candidate
    if attribute.features.relative and rng.random() < settings.transposed:
        shift = int(np.clip(rng.integers(-18, 19), -values.min(), PITCHES - 1 - values.max()))
        melody["pitch"], candidates = values + shift, (candidates + shift) % PITCHES
    if settings.rhythm and rng.random() < _UNTIMED:
        melody |= {name: np.zeros_like(values) for name in TIMING}
    before = {name: column[:-1] for name, column in melody.items()}
    features, codes = attribute.features.describe(before, candidates, len(values), counts, attribute.centre)
    return (features, codes, targets) if usable.all() else (features[usable], codes[usable], targets[usable])


@torch.no_grad()
def _bits(predictor: MelodyPredictor, corpus: Corpus) -> float:
    total = 0.0
    for _, batch in corpus_batches(corpus):
        for part, prediction in predictor.run(batch):
            total -= float(prediction.log_prob(torch.tensor(part.targets)[..., None]).numpy()[part.mask].sum())
    return total / len(corpus.ids) / math.log(2)
