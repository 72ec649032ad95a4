"""From the user's choices to a recipe: which parts the network gets, and the settings that they do not name."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.file import LARGEST_MODEL
from ritornel.data.attributes import COLUMN
from ritornel.data.reading import as_given
from ritornel.errors import InputError
from ritornel.fitting import checkpoint
from ritornel.fitting.job import Job
from ritornel.fitting.settings import LoopSettings, by_size
from ritornel.models.network import CORES, core_settings
from ritornel.models.network.attributes import described
from ritornel.models.network.controller.fit import MemorySettings, memory_settings
from ritornel.models.network.design import NO_CORE, Design, Shape
from ritornel.models.network.growing import grown
from ritornel.models.network.predictor import NetworkPredictor

_FULL_SOFTMAX_LIMIT = 600  # distinct symbols
_LARGE = 500_000  # symbols in a corpus
_WIDEST_AT_FULL_RATE = 192  # units
_MOST_COUNTS = 20_000_000  # symbols times labels, for naive Bayes
_MOST_DRN_WEIGHTS = 200_000_000
# `<new>` stands for all novel symbols at once, and so looks milder than a known one out of place. In a log whose
# vocabulary has settled, by Good and Turing's estimate, it gets the probability of one name among so many.
_SETTLED, _NOVEL_NAMES = 0.005, 1000
# The part of the shape that may differ from that of --init.
_FREE = {"dropout", "input_dropout", "word_dropout", "weight_dropout", "backend"}
_MEMORY = "memory_"  # before a name that the network around a memory has too


class Settings(Shape, LoopSettings):
    added = (*Shape.added, "rehearsal", "calibrate")  # type: ignore[assignment]

    novelty: float = Field(0.05, ge=0, le=1)  # the share of sequences in which common symbols are hidden too
    classes: int = Field(0, ge=0, le=4096)  # of the softmax; 0: a full one
    class_sweeps: int = Field(3, ge=0)  # passes that improve the classes; 0 bins by frequency
    prior: float = Field(0.3, ge=0)  # the weight of ERBP's penalty, against the mean loss in nats
    forced: bool = False  # train RBP3's mixture on the true DRp-out, and not on its estimate
    rehearsal: float = Field(1, ge=0, le=100)  # with --init: the old model's samples for each new sequence; 0 forgets
    calibrate: bool = True  # scale a classifier's probabilities to its accuracy on held-out labels


class Recipe(NamedTuple):
    design: Design  # still without classes, unless they come from --init
    settings: Settings
    memory: MemorySettings | None  # if a controller is to be found
    start: NetworkPredictor | None
    used: dict[str, Any]  # the settings that would repeat the run


def setting_names(structure: Structure) -> Mapping[str, object]:
    idle, own = _idle(*_parts(structure, None), structure.labelled), MemorySettings.model_fields
    names = {name: name not in idle for name in Settings.model_fields}
    return names if structure.memory == "none" else {**names, **own, **{_MEMORY + name: True for name in own}}


def settle(job: Job) -> Recipe:
    start, labels = _start(job), job.labels()
    core, relations = _parts(job.structure, start.design if start else None)
    read = [name for name in job.training.features if name.startswith(COLUMN)]
    core = "lstm" if core == NO_CORE and read else core
    given, memory, controller = dict(job.settings), None, start.design.memory if start else None
    shadowed = MemorySettings.model_fields.keys() if core == NO_CORE and not controller else set()
    own = {name: given.pop(name) for name in job.settings if name not in Settings.model_fields or name in shadowed}
    if job.structure.memory != "none" and not controller:
        memory = memory_settings(job, {name.removeprefix(_MEMORY): value for name, value in own.items()})
        controller, own = memory.controller(job.structure.memory, len(job.vocabulary) + 1), {}
    idle = _idle(core, relations, bool(labels))
    for name in sorted(idle & given.keys() | own.keys()):
        chosen = f"--model {core} with --relations {relations}" if core != NO_CORE else "a memory alone"
        where = "with --init, whose memory stays as it is" if name in own else "in a classifier" if labels else ""
        raise InputError(f"the setting {name} does nothing in {chosen}" + f", {where}" * bool(where))
    settings = _settings(job, core, relations, start, given)
    parts: dict[str, Any] = {"core": core, "relations": relations, "memory": controller}
    if start and start.design.core != NO_CORE:
        parts |= {"columns": start.design.columns, "clock": start.design.clock}
    else:
        parts |= described(job.training)
    if (read or job.reading.symbol) and (job.training.counts() == 1).sum() + 0.5 < _SETTLED * len(job.training.ids):
        parts["novel_cost"] = math.log(_NOVEL_NAMES)
    elif start:  # a small file of new cases does not unsettle the vocabulary
        parts["novel_cost"] = start.design.novel_cost
    if labels:
        few = len(job.vocabulary) * len(labels) <= _MOST_COUNTS
        parts |= {"bayes": job.structure.model == "auto" and few and not controller, "direct": 0}
        typed = list(map(as_given, labels))
        parts |= {"labels": list(map(str, labels)), "given_labels": typed * (typed != labels)}
    elif start and start.design.row_classes:
        parts["row_classes"] = start.design.row_classes
    design = Design.parse(settings.model_dump(include=set(Shape.model_fields)) | parts)
    _check(job, design)
    used = settings.model_dump(exclude=idle | set(shadowed))
    if start is None:
        del used["rehearsal"]
    for name, value in memory or ():
        used[_MEMORY * (name in Settings.model_fields and not shadowed) + name] = value
    return Recipe(design, settings, memory, start, used)


def _start(job: Job) -> NetworkPredictor | None:
    if job.init is not None and not isinstance(job.init, NetworkPredictor):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which a network cannot start from")
    return grown(job.init, job.training) if job.init else None


def _parts(structure: Structure, held: Design | None) -> tuple[str, str]:
    """The core and the relations, given the design that --init holds."""
    model, asked, memory = structure.model, structure.relations, structure.memory
    if held and held.memory and memory not in ("none", held.memory.memory):
        raise InputError(f"--init holds --memory {held.memory.memory}, which cannot change")
    if held and held.core != NO_CORE:
        if model not in ("auto", held.core) or asked not in (None, held.relations):
            raise InputError(f"--init holds --model {held.core} --relations {held.relations}, which cannot change")
        return held.core, held.relations
    if model != "auto":
        return model, asked or "none"
    if (held or memory != "none") and asked in (None, "none"):
        return NO_CORE, "none"
    return "gru" if structure.labelled else "lstm", asked or "repeat"


def _idle(core: str, relations: str, labelled: bool) -> set[str]:
    """The settings that would do nothing in this network."""
    idle = {"classes", "class_sweeps", "direct", "direct_order", "bptt", "refit"} if labelled else {"calibrate"}
    if core == NO_CORE:
        return idle | {"classes", "class_sweeps", "prior", "forced"} | Shape.model_fields.keys() - {"backend"}
    of_cores = {name for name in Shape.model_fields if any(name in core_settings(other) for other in CORES)}
    idle |= of_cores - _FREE - core_settings(core) - ({"window"} if relations not in ("none", "repeat") else set())
    uses = dict.fromkeys(["reach", "longest_match"], relations == "repeat" and not labelled)
    uses |= {"context": core == "scrn", "weight_dropout": "weight_dropout" in core_settings(core)}
    uses |= {"prior": relations.startswith("erbp"), "input_gain": relations not in ("none", "repeat")}
    uses |= dict.fromkeys(["forced", "fusion"], relations == "rbp3")
    return idle | {name for name, used in uses.items() if not used}


def _settings(job: Job, core: str, relations: str, start: NetworkPredictor | None, given: dict[str, Any]) -> Settings:
    labelled, compares = job.structure.labelled, relations not in ("none", "repeat")
    values = _label_defaults(job.training) if labelled else _symbol_defaults(job.training, core)
    if compares and not labelled:  # RBP3 needs every outcome's probability, so classes would save nothing
        values |= {"embedding": values["hidden"], "window": 5} | ({"classes": 0} if relations == "rbp3" else {})
    if relations == "rbp3" and given.get("fusion", "mixture" if _wants_mixture(job, given) else "logits") == "logits":
        values |= {"fusion": "logits", "window": 16}
    if compares or labelled:
        values |= {"stacks": 10, "capacity": None, "input_dropout": given.get("dropout", values["dropout"])}
    if relations == "erbp-l1":  # unlike a square, this penalty pulls at full strength however small the gap
        values["prior"] = 0.01
    if core == NO_CORE:  # only the heads are left to fit, and they are too small to overfit
        values |= {"weight_decay": 0.0, "classes": 0, "refit": False}
    elif start and start.design.core != NO_CORE:
        shape = start.design.model_dump(include=Shape.model_fields.keys() - _FREE)
        for name in shape.keys() & given.keys():
            if getattr(Shape.parse({name: given[name]}), name) != shape[name]:
                raise InputError(f"--init holds a network with {name}={shape[name]}, which cannot change")
        # A log's new activity or value has far to go, in the few updates that a small file gives.
        values |= shape | {"rate": 0.008 if start.design.columns or start.design.clock or job.reading.symbol else 0.002}
    settings = Settings.parse(values | given)
    if settings.forced and settings.fusion == "logits":
        raise InputError("the setting forced does nothing with fusion=logits")
    wide = core in ("elman", "scrn") and settings.hidden > _WIDEST_AT_FULL_RATE and not (compares or labelled)
    if wide and "rate" not in given:
        # Adam moves every weight about as far, so a wider recurrence changes more, and without gates it saturates.
        return settings.model_copy(update={"rate": round(settings.rate * _WIDEST_AT_FULL_RATE / settings.hidden, 5)})
    return settings


def _wants_mixture(job: Job, given: dict[str, Any]) -> bool:
    """Whether RBP3 is forced, or goes on from a checkpoint with a mixture, which was the first release's default."""
    forced = Settings.parse({"forced": given.get("forced", False)}).forced
    return forced or bool(job.resume and job.checkpoint and checkpoint.holds(job.checkpoint, "weights/mixture"))


def _symbol_defaults(corpus: Corpus, core: str) -> dict[str, Any]:
    size, known = max(1, len(corpus.ids)), len(corpus.vocabulary)
    batch = 2 ** round(by_size(size, {1_000: 7, 30_000: 9, 1_000_000: 11}))
    updates = by_size(size, {1_000: 500, 30_000: 800, 200_000: 1_800, 1_000_000: 3_700, 10_000_000: 10_000})
    rate = round(by_size(size, {1_000_000: 0.012, 10_000_000: 0.007}), 4)
    # Overfitting comes from the rows of rare symbols, so it is the occurrences per symbol that decide the dropout.
    dropout = by_size(max(1, size // known), {10: 0.4, 100: 0.2, 500: 0.1, 20_000: 0.0})
    cheap = core in ("elman", "scrn", "ffnn")
    # With such a core, updating the softmax's table is the main cost, so do it half as often.
    sparing = cheap and size >= _LARGE and known > _FULL_SOFTMAX_LIMIT
    return dict.fromkeys(["dropout", "input_dropout"], round(dropout * (0.55 if cheap else 1), 2)) | {
        "hidden": 32 * round(by_size(size, {3_000: 2, 30_000: 4, 1_000_000: 6})),
        "classes": 0 if known <= _FULL_SOFTMAX_LIMIT else math.isqrt(known),
        "batch": batch * (1 + sparing),
        "epochs": max(1, round(updates * min(batch, size) / size)),
        "bptt": 32 if np.median(corpus.lengths) > 100 else 64,
        "rate": round(1.4 * rate, 4) if sparing else rate,
        "weight_decay": round(by_size(size, {1_000_000: 0.15, 10_000_000: 0.03}), 3),
        "holdout": round(min(0.1, max(60_000 / size, 0.001)), 3),
        "refit": size <= 50_000,
        "novelty": round(float(np.clip(2_000 / size, 0.01, 0.3)), 3),
    }


def _label_defaults(corpus: Corpus) -> dict[str, Any]:
    count, length = len(corpus), 1 + len(corpus.ids) / len(corpus)
    sequences = min(count, 32 if count < 20_000 else 64)
    updates = by_size(count, {30: 300, 400: 500, 2_000: 1_200, 100_000: 8_000})
    return {"hidden": 64, "dropout": 0.2, "rate": 0.01, "patience": 600, "setbacks": 1, "novelty": 0.4} | {
        "embedding": 32 if len(corpus.ids) < 100_000 else 64,
        "window": int(np.clip(corpus.lengths.max(), 2, 8)),
        "batch": round(sequences * length),
        "bptt": 1 << 30,  # a label depends on the whole sequence
        "epochs": max(2, round(updates * sequences / count)),
        "holdout": round(min(0.1, max(5_000 / count, 0.001)), 3),
    }


def _check(job: Job, design: Design) -> None:
    """Sizes go by the largest matrices alone, before any memory is taken."""
    if design.labels and design.relations == "rbp3":
        raise InputError("rbp3 changes the prediction of the next symbol, and does not go with --label; use rbp2")
    if design.rhythm and "duration" not in job.training.features:
        raise InputError("rhythm=true needs durations: read kern, ABC, MIDI or MusicXML files")
    rows, matrices = len(job.vocabulary) + 1, {"lstm": 8, "gru": 6}.get(design.core, 2) * design.layers
    if (size := 4 * (matrices * design.hidden**2 + rows * (design.hidden + design.embedding))) > LARGEST_MODEL:
        raise InputError(f"this network would take {size / 1e9:.0f} GB, and the limit is {LARGEST_MODEL / 1e9:g} GB")
    count = math.comb(design.window, 2) * rows * (design.embedding or design.core_size)
    if design.relations == "rbp1n" and count > _MOST_DRN_WEIGHTS:
        raise InputError(f"rbp1n would need {count:,} weights; lower window or embedding, or use rbp1p")
