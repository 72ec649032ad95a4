"""The recipe of `--model ppm`: count all the data, after that of `--init` if there is one."""

from ritornel.errors import InputError
from ritornel.models.ppm import SHARED_SETTINGS, Ppm, PpmPredictor
from ritornel.training.job import Job

Settings = Ppm


def fit(job: Job) -> PpmPredictor:
    if job.init is not None and not isinstance(job.init, PpmPredictor):
        raise InputError(f"--init holds a model of the kind {job.init.kind!r}, which PPM cannot start from")
    # Outside music, sequences seldom repeat themselves enough for the short-term model to earn its weight.
    defaults = job.init.config() if job.init else {} if job.structure.melodic else {"models": "updated"}
    twins = {f"short_{name}": job.settings[name] for name in SHARED_SETTINGS if name in job.settings}
    settings = Settings.parse(defaults | twins | job.settings)
    unused = _inapplicable(settings)
    if idle := sorted(unused & job.settings.keys()):
        viewpoints = ",".join(settings.viewpoints)
        raise InputError(
            f"the setting {idle[0]} does nothing with models={settings.models} and viewpoints={viewpoints}"
        )
    pitches = job.structure.melodic and job.reading.predict == "pitch" and job.vocabulary.closed
    if settings.viewpoints != ("pitch",) and not pitches:
        raise InputError("viewpoints need melodies whose symbol is the pitch, and --closed beside any --alphabet")
    job.report["settings"] = settings.model_dump(exclude=unused)
    sequences = [job.training[index] for index in range(len(job.training))]
    return PpmPredictor(job.vocabulary, settings, [*(job.init.sequences if job.init else []), *sequences])


def _inapplicable(settings: Ppm) -> set[str]:
    unused = set() if settings.models.startswith("both") else {"bias"}
    if settings.models in ("long", "updated"):
        unused |= {f"short_{name}" for name in SHARED_SETTINGS}
    return unused | ({"viewpoint_bias"} if len(settings.viewpoints) == 1 else set())
