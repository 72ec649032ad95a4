"""The recipe of `--model ppm`: count all the data, after that of `--init` if there is one."""

from collections.abc import Mapping

from ritornel.core.family import Structure
from ritornel.errors import InputError
from ritornel.families.ppm.predictor import METHOD_SETTINGS, Escape, Order, Ppm, PpmPredictor
from ritornel.fitting.job import Job

_TERMS = ("long", "short")


class Settings(Ppm):
    """Each of these stands for both its `long_` and its `short_` setting, unless that is given too."""

    order: Order | None = None  # sets long_order and short_order
    escape: Escape | None = None  # sets both escape methods
    interpolate: bool | None = None  # sets both
    update_exclusion: bool | None = None  # sets both


def setting_names(_: Structure) -> Mapping[str, object]:
    return Settings.model_fields


def settle(job: Job) -> Ppm:
    if job.init is not None and not isinstance(job.init, PpmPredictor):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which PPM cannot start from")
    # Outside music, sequences seldom repeat themselves enough for the short-term model to earn its weight.
    defaults = job.init.config() if job.init else {} if job.structure.melodic else {"models": "updated"}
    given = Settings.parse(job.settings).model_dump(exclude_unset=True, exclude_none=True)
    shared = {name: given.pop(name) for name in METHOD_SETTINGS if name in given}
    settings = Ppm.parse(defaults | {f"{term}_{name}": shared[name] for term in _TERMS for name in shared} | given)
    unused = _inapplicable(settings)
    if idle := sorted(unused & given.keys()):
        choices = f"models={settings.models} and viewpoints={','.join(settings.viewpoints)}"
        raise InputError(f"the setting {idle[0]} does nothing with {choices}")
    pitches = job.structure.melodic and job.reading.predict == "pitch" and job.vocabulary.closed
    if settings.viewpoints != ("pitch",) and not pitches:
        raise InputError("viewpoints need melodies whose symbol is the pitch, and --closed beside any --alphabet")
    return settings


def fit(job: Job) -> PpmPredictor:
    settings, earlier = settle(job), job.init.sequences if isinstance(job.init, PpmPredictor) else []
    job.report["settings"] = settings.model_dump(exclude=_inapplicable(settings))
    sequences = [job.training[index] for index in range(len(job.training))]
    return PpmPredictor(job.vocabulary, settings, earlier + sequences)


def _inapplicable(settings: Ppm) -> set[str]:
    unused = {f"{term}_{name}" for term in _TERMS if term not in settings.terms for name in METHOD_SETTINGS}
    if len(settings.terms) == 1:
        unused.add("bias")
    if len(settings.viewpoints) == 1:
        unused.add("viewpoint_bias")
    return unused
