"""Networks and their checkpoints as format version 1 has them, when four kinds of network each had their own."""

from collections.abc import Mapping

import numpy as np
from pydantic import TypeAdapter

from ritornel.core.corpus import Corpus
from ritornel.core.predictor import Arrays, Config, within
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.checkpoint import Standing
from ritornel.fitting.digest import digest
from ritornel.fitting.job import Job
from ritornel.memories.controller import Controller
from ritornel.models.network.design import Design, memory_alone
from ritornel.nn.kernels.class_softmax import Classes

# The settings that each kind had, all of which went into the digest that names a run.
_SHAPE = "hidden layers embedding window activation context alpha dropout"
_LOOP = "epochs batch rate weight_decay patience holdout novelty"
_SYMBOLS = f"{_SHAPE} {_LOOP} bptt momentum clipping clip rate_decay setbacks refit backend classes"
_SETTINGS = {
    "classifier": f"{_SHAPE} {_LOOP} prior",
    "rbp": f"{_SYMBOLS} prior forced",
    "neural": f"{_SYMBOLS} diagonal learn_alpha context_to_hidden delay_context stacks capacity reach longest_match"
    " direct direct_order input_dropout class_sweeps",
}
# The optimiser's moments were numbered, in this order of their weights.
_ORDER = "mixture lags embedding clues drn_embedding codes erbp cores softmax novelty direct repeat estimator output"


def network(vocabulary: Vocabulary, config: Config, arrays: Arrays) -> tuple[Design, Arrays]:
    if "memory" in config:
        return memory_alone(vocabulary, TypeAdapter(Controller).validate_python(config), arrays)
    shape = config["network"] if "network" in config else config["shape"] | {"stacks": 10, "capacity": None}
    parts = {name: config[name] for name in ("core", "relations", "labels", "bayes") if name in config}
    design = Design.parse(shape | parts | {"row_classes": config.get("classes")})
    return design, _renamed(design, arrays)


def _renamed(design: Design, arrays: Arrays) -> Arrays:
    found = {name.removeprefix("encoder.").replace("by_lag", "clues"): array for name, array in arrays.items()}
    if (
        design.kind == "neural" and design.row_classes and design.embedding
    ):  # it lay in the order of the softmax's table
        found["embedding"] = found["embedding"][Classes.of(design.row_classes).slots]
    return found


def checkpoint(
    job: Job,
    design: Design,
    settings: Config,
    learner: tuple[Corpus, Corpus | None, int, Mapping[str, object]],
    run: str,
    standing: Standing,
    stored: Arrays,
) -> Arrays | None:
    """A `Migration`, after its first four arguments. The `learner` has two corpora, a count of shards, and moments."""
    training, validation, shards, moments = learner
    names = _SETTINGS.get(design.kind, "").split()
    used = {name: settings[name] for name in names if (name, settings[name]) != ("momentum", 0.9)}
    if design.labels:
        data = [[corpus.ids, corpus.offsets, corpus.labels] for corpus in (job.training, job.validation) if corpus]
        expected = digest(data, repr(job.structure), used, job.seed)
        standing.symbols = min(len(training.ids), standing.group * used["batch"]) + standing.epoch * len(training.ids)
        standing.best_loss = standing.best_bits = standing.best_loss / float(np.log(2))
    else:
        assert validation
        expected = digest(training.ids, training.offsets, validation.ids, repr(job.structure), used, job.seed, shards)
    if run != expected:
        return None
    first = _ORDER.replace("lags", "clues" if design.labels else "lags").split()
    order = sorted(moments, key=lambda name: first.index(name.partition(".")[0]))
    parts = {part: within(f"{part}/", stored) for part in ("weights", "best")} | {"mean": within("weights/", stored)}
    parts |= {part: {name: stored[f"{part}/{i}"] for i, name in enumerate(order)} for part in ("means", "squares")}
    return {f"{part}/{name}": array for part, own in parts.items() for name, array in _renamed(design, own).items()}
