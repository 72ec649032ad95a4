"""The recipe for `--relations` rbp1n, rbp1p, rbp2, rbp3, erbp-l1 and erbp-l2."""

from pydantic import Field
from torch import Tensor

from ritornel.models.prediction import Prediction
from ritornel.models.rbp import LateFusion, RbpPredictor
from ritornel.training import loop, neural
from ritornel.training.classes import find_classes
from ritornel.training.job import Job
from ritornel.training.learner import log_loss
from ritornel.training.relation_settings import RelationSettings, choose, idle_settings, settled
from ritornel.training.settings import LoopSettings


class Settings(RelationSettings, LoopSettings):
    classes: int = Field(0, ge=0, le=4096)  # 0: a full softmax
    forced: bool = False  # train RBP3's mixture on the true DRp-out, and not on its estimate


def fit(job: Job) -> RbpPredictor:
    core, relations = choose(job, RbpPredictor, "lstm", "rbp3")
    sized = neural.defaults(job.training, core)
    defaults = {name: value for name, value in sized.items() if name in Settings.model_fields}
    defaults["embedding"] = sized["hidden"]
    if relations == "rbp3":  # its clip needs every outcome's probability, so classes would save nothing
        defaults["classes"] = 0
    settings = Settings.parse(settled(job, core, relations, defaults))
    predictor = _build(job, core, relations, settings)

    def loss(prediction: Prediction, targets: Tensor) -> Tensor:
        if isinstance(prediction, LateFusion):
            return prediction.loss(targets, settings.forced)
        return log_loss(prediction, targets) + settings.prior * predictor.encoder.penalty()

    loop.fit(predictor, job, settings, loss, parallel=True)
    used = settings.model_dump(exclude=idle_settings(core, relations))
    job.report |= {"model": core, "relations": relations, "settings": used}
    return predictor


def _build(job: Job, core: str, relations: str, settings: Settings) -> RbpPredictor:
    if job.init is not None:
        predictor = RbpPredictor(job.vocabulary, core, relations, settings, job.init.config()["classes"])
        predictor.load_state_dict(job.init.state_dict())
        return predictor
    training = job.split(settings.holdout)[0]
    classes = find_classes(training, settings.classes, 3).tolist() if settings.classes else None
    predictor = RbpPredictor(job.vocabulary, core, relations, settings, classes)
    neural.start_as_unigram(predictor.softmax, training.counts())
    return predictor
