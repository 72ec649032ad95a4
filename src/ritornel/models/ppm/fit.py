"""The recipe of `--model ppm`: count all the data, after that of `--init` if there is one."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import pairwise, starmap

import numpy as np

from ritornel.core.attributes import Heard
from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.sequences import pack_notes, renumbered
from ritornel.core.viewpoints import check_timed, classes_read
from ritornel.errors import InputError
from ritornel.fitting.job import Job
from ritornel.models.ppm.predictor import METHOD_SETTINGS, Escape, Order, Ppm, PpmPredictor

_TERMS = ("long", "short")


class Settings(Ppm):
    """Each of these stands for both its `long_` and its `short_` setting, unless that is given too."""

    order: Order | None = None  # sets long_order and short_order
    escape: Escape | None = None  # sets both escape methods
    interpolate: bool | None = None  # sets both
    update_exclusion: bool | None = None  # sets both
    select: bool = False  # keep only the viewpoints that help on held-out melodies


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def settle(job: Job) -> Ppm:
    if job.init is not None and not isinstance(job.init, PpmPredictor):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which PPM cannot start from")
    # Outside music, sequences seldom repeat themselves enough for the short-term model to earn its weight.
    defaults = job.init.config() if job.init else {} if job.structure.melodic else {"models": "updated"}
    given = Settings.parse(job.settings).model_dump(exclude_unset=True, exclude_none=True)
    given.pop("select", None)
    if job.structure.melodic and job.reading.attribute_names:
        given.setdefault("viewpoints", job.reading.attribute_names)
    shared = {name: given.pop(name) for name in METHOD_SETTINGS if name in given}
    settings = Ppm.parse(defaults | {f"{term}_{name}": shared[name] for term in _TERMS for name in shared} | given)
    unused = _inapplicable(settings)
    if idle := sorted(unused & given.keys()):
        choices = f"models={settings.models} and viewpoints={','.join(settings.viewpoints)}"
        raise InputError(f"the setting {idle[0]} does nothing with {choices}")
    pitches = job.structure.melodic and job.reading.predict == "pitch" and job.vocabulary.closed
    if settings.viewpoints != ("pitch",) and not pitches:
        raise InputError("viewpoints need melodies whose symbol is the pitch, and --closed beside any --alphabet")
    check_timed(read := classes_read(settings.viewpoints), job.training)
    if job.init and not {f"notes.{name}" for name in read} <= job.init.arrays().keys():
        raise InputError("--init holds melodies without what these viewpoints read; train it with them")
    if settings.half_life and not job.vocabulary.closed:
        raise InputError("half_life needs melodies, or --closed")
    return settings


def fit(job: Job) -> PpmPredictor:
    settings = _selected(job, settle(job)) if Settings.parse(job.settings).select else settle(job)
    job.report["settings"] = settings.model_dump(exclude=_inapplicable(settings), exclude_none=True)
    return _counted(job, settings, job.training)


def _counted(job: Job, settings: Ppm, corpus: Corpus) -> PpmPredictor:
    read, spans = classes_read(settings.viewpoints), starmap(slice, pairwise(corpus.offsets))
    notes = [Heard(corpus.ids[span], {name: own[span] for name, own in corpus.features.items()}) for span in spans]
    packed = pack_notes(notes, job.vocabulary, read)
    if job.init:
        earlier = renumbered(job.init.arrays(), job.init.vocabulary, job.vocabulary)
        packed = {name: np.append(earlier[name], own) for name, own in packed.items()}
    return PpmPredictor(job.vocabulary, settings, packed)


def _selected(job: Job, settings: Ppm) -> Ppm:
    """As in IDyOM, each step adds or drops the viewpoint that lowers the held-out bits most."""
    training, validation = job.split(0.2)

    @cache
    def bits(names: tuple[str, ...]) -> float:
        return (
            _counted(job, settings.model_copy(update={"viewpoints": names}), training).bits(validation)
            if names
            else math.inf
        )

    chosen, names = tuple[str, ...](), settings.viewpoints
    while not (chosen and job.out_of_time()):
        steps = (tuple(name for name in names if (name in chosen) != (name == changed)) for changed in names)
        if bits(best := min(steps, key=bits)) >= bits(chosen):
            break
        chosen = best
    return settings.model_copy(update={"viewpoints": chosen})


def _inapplicable(settings: Ppm) -> set[str]:
    unused = {f"{term}_{name}" for term in _TERMS if term not in settings.terms for name in METHOD_SETTINGS}
    unused |= {"half_life"} if "short" not in settings.terms else set()
    unused |= {f"short_{name}" for name in METHOD_SETTINGS[1:] if settings.half_life}
    if len(settings.terms) == 1:
        unused.add("bias")
    if len(settings.viewpoints) == 1:
        unused.add("viewpoint_bias")
    return unused
