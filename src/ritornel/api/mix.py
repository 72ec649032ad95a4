"""`ritornel.mix`."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

from ritornel.api.arguments import Data, ReadingOptions
from ritornel.api.model import Model, load
from ritornel.api.parts import Changes, predictors, reading_of
from ritornel.core.corpus import Tally
from ritornel.core.file import Member
from ritornel.core.predictor import Predictor
from ritornel.data.decoding import Source
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError
from ritornel.models.mixture.fit import fit_mixture, share_vocabulary
from ritornel.models.mixture.predictor import Mixture
from ritornel.threads import thread_count, using_threads


def mix(
    models: Sequence[Model | Source],
    tune: Data | None = None,
    *,
    cache: str | Sequence[str] = (),
    geometric: bool = False,
    weights: Sequence[float] | None = None,
    adapt: bool = False,
    threads: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> Model:
    """Mix models that share a vocabulary. Threads are as for `train`.

    Args:
        models: Models or their paths. Every model of a set of seeds takes part.
        tune: Held-out data, on which the weights are fitted.
        cache: Caches to add: any of `unigram`, `ngram` and `neural`. They need `tune`.
        geometric: Multiply the distributions, raised to their weights, in place of adding them.
        weights: In place of `tune`, a positive number for each model; equal by default.
        adapt: Fit the weights for scoring with `adapt=True`.
        **reading: Reading options for `tune`.
    """
    caches = [cache] if isinstance(cache, str) else list(cache)
    if tune is None and (caches or adapt):
        raise InputError("--cache and --adapt need held-out data to fit on: --tune DATA")
    if tune is not None and weights is not None:
        raise InputError("give --tune or --weights, not both")
    sources = None if tune is None else Sources(tune)
    names, members, how = _open(models, reading)
    vocabulary, members = share_vocabulary(members, names)
    report: dict[str, Any] = {}
    if sources is None:
        mixture = Mixture(vocabulary, members, _given(weights, len(members), geometric), geometric=geometric)
        alone: Sequence[float | None] = [None] * len(members)
    else:
        corpus = Tally(sources.read(how, held=True), how, vocabulary.end).corpus(vocabulary)
        if not corpus.ids.any():
            raise InputError("holds no symbols", sources)
        with using_threads(count := thread_count(threads), blas=1 if adapt else count):
            mixture, alone, bits = fit_mixture(
                vocabulary, members, corpus, caches=caches, geometric=geometric, adapt=adapt
            )
        report = {"tuned_with_adapt": adapt, "tune_symbols": len(corpus.ids), "tune_bits": bits}
    first = mixture.members[0]
    of_members = first if geometric and mixture.caches and isinstance(first, Mixture) else mixture
    parts = [
        {"name": name, "weight": weight, "tune_bits": bits}
        for name, weight, bits in zip(names, of_members.weights, alone, strict=False)
    ]
    for added, weight in zip(mixture.caches, mixture.weights[len(mixture.members) :], strict=True):
        parts.append({"name": added.name, "weight": weight, "half_life": added.half_life})
    report = {"model": "geometric mixture" if geometric else "linear mixture", "parts": parts} | report
    return Model([Member(mixture, report=report)], how)


def _open(models: Sequence[Model | Source], changes: Changes) -> tuple[list[str], list[Predictor], Reading]:
    """Each member with its name, and how the mixture reads data."""
    if isinstance(models, str | Model) or not isinstance(models, Sequence) or not models:
        raise InputError("mix takes a list of one or more models")
    opened = [model if isinstance(model, Model) else load(model) for model in models]
    labels = [f"model {number}" if isinstance(model, Model) else str(model) for number, model in enumerate(models, 1)]
    names, members = [], []
    for label, model in zip(labels, opened, strict=True):
        own = predictors(model)
        names += [label] if len(own) == 1 else [f"{label} ({number})" for number in range(1, len(own) + 1)]
        members += own
    # An ARPA file does not say how its text was read.
    trained = [pair for pair in zip(labels, opened, strict=True) if not predictors(pair[1])[0].foreign]
    readings = {label: reading_of(model, changes) for label, model in trained or [("", opened[0])]}
    (first, how), *others = readings.items()
    for label, other in others:
        for option in ("tokens", "lowercase", "predict"):
            if getattr(other, option) != getattr(how, option):
                raise InputError(f"{first} and {label} were trained with different --{option}")
    return names, members, how


def _given(weights: Sequence[float] | None, count: int, geometric: bool) -> list[float]:
    if weights is None:
        return [1 / count] * count
    if len(weights) != count or not all(0 < weight < math.inf for weight in weights):
        raise InputError(f"--weights takes a positive number for each of the {count} model(s)")
    return list(weights) if geometric else [weight / sum(weights) for weight in weights]
