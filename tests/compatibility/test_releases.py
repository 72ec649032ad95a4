"""What was stored or programmed against a release keeps working. Add to these records, and never change them.

`python tests/compatibility/test_releases.py` records the models and names that are not yet recorded.
"""

import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main

import ritornel
import ritornel.nn
import ritornel.school
from ritornel.cli.main import application
from ritornel.models.predictor import KINDS

HERE = Path(__file__).parent
LINES = [line.split() for line in ("60 62 60", "64 65 64 67", "62 64 62", "67 60 67 60 62", "65 62 65", "60 64")] * 3
PROBES = [["60", "62", "71", "60", "71", "50"], ["64"]]
TINY = {"epochs": 20, "hidden": 3}
MEMORY = {"hidden": 3, "memories": 2, "steps": 20, "restarts": 1}
RECIPES = {
    "auto": {"reach": 4, **TINY},
    "scrn": {"model": "scrn", "context": 2, "classes": 2, "direct": 0.0001, **TINY},
    **{core: {"model": core, **TINY} for core in ("ffnn", "elman", "gru")},
    "stack-rnn": {"model": "stack-rnn", "stacks": 2, **TINY},
    "rbp3": {"model": "gru", "relations": "rbp3", **TINY},
    "ngram": {"model": "ngram", "order": 3},
    "ppm": {"model": "ppm"},
    "melody": {"tokens": "pitch", "epochs": 1, "hidden": 2},
    **{memory: {"memory": memory, **MEMORY} for memory in ("stack", "symbol-queue")},
}


def figures(model):
    if model.info()["kind"] == "classifier":
        return model.classify(PROBES).probability.tolist()
    return model.score(PROBES).surprisal.tolist()


def public_names():
    def parameters(prefix, value):
        yield prefix
        if inspect.isfunction(value) or (inspect.isclass(value) and inspect.isfunction(value.__init__)):
            yield from (f"{prefix}({name})" for name in inspect.signature(value).parameters if name != "self")
        for name, member in vars(value).items() if inspect.isclass(value) else ():
            if not name.startswith("_"):
                yield from parameters(f"{prefix}.{name}", member)

    def flags(prefix, command):
        yield prefix
        yield from (f"{prefix} {flag}" for option in command.params for flag in option.opts if flag.startswith("-"))
        for name, child in getattr(command, "commands", {}).items():
            yield from flags(f"{prefix} {name}", child)

    names = set(flags("ritornel", typer.main.get_command(application())))
    for module in ritornel, ritornel.nn, ritornel.school:
        for name in module.__all__:
            names.update(parameters(f"{module.__name__}.{name}", getattr(module, name)))
    return names


@pytest.mark.parametrize("path", sorted(HERE.glob("*.ritornel")), ids=lambda path: path.stem)
def test_a_stored_model_gives_the_scores_that_it_gave(path):
    expected = json.loads((HERE / "scores.json").read_text())[path.stem]
    np.testing.assert_allclose(figures(ritornel.load(path)), expected, atol=1e-3)


def test_every_kind_has_a_stored_model():
    assert {ritornel.load(path).info()["kind"] for path in HERE.glob("*.ritornel")} == set(KINDS)


def test_no_public_name_argument_or_flag_has_gone():
    assert set((HERE / "names.txt").read_text().splitlines()) - public_names() == set()


def record():
    models = {name: ritornel.train(LINES, threads=1, **options) for name, options in RECIPES.items()}
    models["mixture"] = ritornel.mix([models["auto"], models["ngram"]], tune=LINES, cache=["ngram", "neural"])
    labelled = pd.DataFrame({"text": LINES, "label": [len(line) == 3 for line in LINES]})
    models["classifier"] = ritornel.train(labelled, text="text", label="label", threads=1, **TINY)
    scores, names = HERE / "scores.json", HERE / "names.txt"
    recorded = json.loads(scores.read_text()) if scores.exists() else {}
    for name in models.keys() - recorded.keys():
        models[name].save(HERE / f"{name}.ritornel")
        recorded[name] = np.round(figures(models[name]), 5).tolist()
    scores.write_text("{\n" + ",\n".join(f'"{name}": {recorded[name]}' for name in sorted(recorded)) + "\n}\n")
    kept = names.read_text().splitlines() if names.exists() else []
    names.write_text("\n".join(sorted(public_names().union(kept))) + "\n")


if __name__ == "__main__":
    record()
