"""What the recipes for RBP predictors and for classifiers settle alike: the core, the relations and the shape."""

from typing import Any

from pydantic import Field

from ritornel.errors import InputError
from ritornel.models.relation_encoder import Shape
from ritornel.nn.cores import core_options
from ritornel.training.job import Job


class RelationSettings(Shape):
    prior: float = Field(0.3, ge=0)  # the weight of ERBP's penalty, against the mean loss in nats


def choose(job: Job, kind: type, core: str, relations: str) -> tuple[str, str]:
    """The user's core and relations; else those of `--init`, which must be a `kind`; else the given defaults."""
    model, asked, start = job.structure.model, job.structure.relations, job.init
    if start is None:
        return core if model == "auto" else model, asked or relations
    if not isinstance(start, kind):
        raise InputError(f"--init holds a model of the kind {start.kind!r}, which this one cannot start from")
    held = start.config()
    if model not in ("auto", held["core"]) or asked not in (None, held["relations"]):
        raise InputError(f"--init holds --model {held['core']} --relations {held['relations']}, which cannot change")
    return held["core"], held["relations"]


def idle_settings(core: str, relations: str) -> set[str]:
    """The settings that would do nothing in this network."""
    uses = {
        "activation": "activation" in core_options(core),
        "context": core == "scrn",
        "alpha": core == "scrn",
        "window": core == "ffnn" or relations not in ("none", "repeat"),
        "prior": relations.startswith("erbp"),
        "forced": relations == "rbp3",
    }
    return {name for name, used in uses.items() if not used}


def settled(job: Job, core: str, relations: str, defaults: dict[str, Any]) -> dict[str, Any]:
    """The user's settings over the shape of `--init` over `defaults`."""
    if idle := sorted(idle_settings(core, relations) & job.settings.keys()):
        raise InputError(f"the setting {idle[0]} does nothing in --model {core} with --relations {relations}")
    if relations == "erbp-l1":  # unlike a square, this penalty pulls at full strength however small the gap
        defaults = defaults | {"prior": 0.01}
    if job.init is not None:
        shape = {name: value for name, value in job.init.config()["shape"].items() if name != "dropout"}
        for name in shape.keys() & job.settings.keys():
            if getattr(Shape.parse({name: job.settings[name]}), name) != shape[name]:
                raise InputError(f"--init holds a network with {name}={shape[name]}, which cannot change")
        defaults = defaults | shape | {"rate": 0.002}
    return defaults | job.settings
