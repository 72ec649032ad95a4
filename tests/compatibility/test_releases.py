"""What was stored or programmed against a release keeps working. Add to these records, and never change them.

`PYTHONPATH=tests python tests/compatibility/test_releases.py` records the models and names that are not yet recorded.
"""

import inspect
import itertools
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main
from helpers import corpus_of, predictor_of
from tracing import file_events, flat

import ritornel
import ritornel.extend
import ritornel.nn
import ritornel.school
from ritornel.cli.main import application
from ritornel.core.family import Structure, families
from ritornel.core.law import KINDS
from ritornel.fitting.job import Job
from ritornel.models.automaton import stochastic
from ritornel.rules.chooser import find_rule
from ritornel.rules.predictors import with_predictor
from ritornel.rules.restricting import restricted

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
    "untied": {"model": "lstm", "layers": 2, "embedding": 2, "classes": 2, **TINY},
    **{name: {"model": "gru", "relations": name, **TINY} for name in ("rbp3", "rbp1p")},
    "rbp1n": {"model": "ffnn", "relations": "rbp1n", "window": 3, "embedding": 2, **TINY},
    "rbp2": {"model": "scrn", "relations": "rbp2", "layers": 2, "context": 2, "classes": 2, "embedding": 2, **TINY},
    "erbp-l2": {"relations": "erbp-l2", "window": 2, "embedding": 2, **TINY},
    "ngram": {"model": "ngram", "order": 3},
    "pruned": {"model": "ngram", "prune": "0,0,3"},
    "ppm": {"model": "ppm"},
    "melody": {"tokens": "pitch", "epochs": 1, "hidden": 2},
    **{name: {"memory": name, **MEMORY} for name in ("stack", "list", "tape", "grid", "symbol-queue")},
    "second-order": {"memory": "queue", "recurrence": "second-order", "width": 2, **MEMORY},
}
TUNES = HERE / "tunes.abc"
MELODY_RECIPES = {"rhythm": {"rhythm": True}, "pitch-and-duration": {"predict": "pitch+duration"}}
MELODY_RECIPES["viewpoints"] = {"attributes": "degree,interval+duration,ioi,bar", "transposed": 1}
LOG = pd.DataFrame(
    [
        (n, s, f"2024-03-0{t + 1} {n:02}:00", "AB"[n % 2], n * t)
        for n, own in enumerate(LINES)
        for t, s in enumerate(own)
    ],
    columns=["case", "step", "when", "who", "cost"],
)
LABELLED = pd.DataFrame({"text": LINES, "label": [len(line) == 3 for line in LINES]})
WORDS = [list(word) for size in range(7) for word in itertools.product(["60", "64"], repeat=size)]
EVEN = pd.DataFrame({"text": WORDS, "label": [word.count("60") % 2 == 0 for word in WORDS]})
LABEL_RECIPES = {
    "classifier": {},
    "classifier-bayes": {"valid": LABELLED, "embedding": 2},
    "classifier-rbp2": {"model": "lstm", "relations": "rbp2", "embedding": 2},
}


def figures(model, name=None):
    if predictor_of(model).labels:
        return model.classify(PROBES).probability.tolist()
    if name == "program":  # its answers are lists of numbers
        return [number for row in model.apply(pd.DataFrame({"given": [[9, 4, 7], [5]]})).predicted for number in row]
    if name == "grammar":
        return model.score([list("[[70,8]]"), list("[1,]")]).surprisal.tolist()[:12]
    if name == "function":
        return model.score([list("60+62=122"), list("6+4=11")]).surprisal.tolist()
    if name == "log":
        return model.score(LOG)[["surprisal", "time_surprisal"]][:6].fillna(0).to_numpy().ravel().tolist()
    return model.score(TUNES if name in MELODY_RECIPES else PROBES, spell=False).surprisal.tolist()[:12]


def public_names():
    def parameters(prefix, value):
        yield prefix
        if inspect.isfunction(value) or (inspect.isclass(value) and inspect.isfunction(value.__init__)):
            arguments = inspect.signature(value).parameters
            yield from (f"{prefix}({name})" for name in arguments if name != "self" and not name.startswith("_"))
        for name, member in vars(value).items() if inspect.isclass(value) else ():
            if not name.startswith("_"):
                yield from parameters(f"{prefix}.{name}", member)

    def flags(prefix, command):
        yield prefix
        yield from (f"{prefix} {flag}" for option in command.params for flag in option.opts if flag.startswith("-"))
        for name, child in getattr(command, "commands", {}).items():
            yield from flags(f"{prefix} {name}", child)

    names = set(flags("ritornel", typer.main.get_command(application())))
    for module in ritornel, ritornel.extend, ritornel.nn, ritornel.school:
        for name in module.__all__ + ["Classifier"] * (module is ritornel):
            names.update(parameters(f"{module.__name__}.{name}", getattr(module, name)))
    return names


@pytest.mark.parametrize("path", sorted(HERE.glob("*.ritornel")), ids=lambda path: path.stem)
def test_a_stored_model_gives_the_scores_that_it_gave(path):
    expected = json.loads((HERE / "scores.json").read_text())[path.stem]
    np.testing.assert_allclose(figures(ritornel.load(path), path.stem), expected, atol=1e-3)


def test_every_kind_has_a_stored_model():
    predictors = [predictor_of(ritornel.load(path)) for path in HERE.glob("*.ritornel")]
    stored = {kind for predictor in predictors for kind in (predictor.kind, predictor.stored_as or predictor.kind)}
    assert stored == {kind for family in families() for kind in family.kinds}
    assert {law.kind for predictor in predictors if predictor.rule for law in predictor.rule.laws} == set(KINDS)


@pytest.mark.parametrize("name", ["machine", "guided"])
def test_the_machine_of_an_earlier_release_is_a_rule(name):
    table = ritornel.load(HERE / f"{name}.ritornel").check([["60", "62", "|", "62", "60"], ["60", "62", "|", "60"]])
    assert table.broke_at.tolist() == [pd.NA, 4]


@pytest.mark.parametrize("name", ["even-automaton", "mirror-classifier"])
def test_the_classifier_of_an_earlier_release_is_a_rule(name):
    model = ritornel.load(HERE / f"{name}.ritornel")
    lines = [["60", "64", "|", "64", "60"], ["60", "|", "64"]] if "mirror" in name else [["60", "64", "60"], ["60"]]
    assert model.check(lines).valid.tolist() == model.classify(lines).predicted.tolist() == [True, False]


def test_no_public_name_argument_or_flag_has_gone():
    assert set((HERE / "names.txt").read_text().splitlines()) - public_names() == set()


def trace_models():
    rng = random.Random(0)
    names = [flat(file_events(rng, rng.sample(["62", "71", "50", "64"], 3))) for _ in range(40)]
    names = [["60" if symbol == "open" else symbol for symbol in line] for line in names]
    counted = [rng.sample(["60", "62"] * n + ["64"] * 3, 2 * n + 3) for n in rng.choices(range(1, 9), k=200)]
    ordered = [["60", *rng.sample(["62", "63", "64", "65", "66", "67", "68"], 7), "69"] for _ in range(200)]
    lines = {"names": names, "count": counted, "order": ordered}
    jobs = {kind: Job(Structure(), {}, corpus_of(own)) for kind, own in lines.items()}
    return {
        f"{kind}-law": ritornel.Model(with_predictor(job, find_rule(job, kinds=[kind]), network=None))
        for kind, job in jobs.items()
    }


def record():
    models = {name: ritornel.train(LINES, threads=1, **options) for name, options in RECIPES.items()}
    models["mixture"] = ritornel.mix([models["auto"], models["ngram"]], tune=LINES, cache=["ngram", "neural"])
    for name, options in LABEL_RECIPES.items():
        models[name] = ritornel.train(LABELLED, text="text", label="label", threads=1, **TINY, **options)
    for name, options in MELODY_RECIPES.items():
        models[name] = ritornel.train(TUNES, epochs=3, hidden=2, threads=1, **options)
    models["log"] = ritornel.train(LOG, sequence="case", symbol="step", time="when", attributes="who,cost", **TINY)
    mirrored = [[*line, "|", *line[::-1]] for line in LINES[:6] + [line[1:] for line in LINES[:6]]]
    models["machine"], corpus = ritornel.train(mirrored, model="machine"), corpus_of(mirrored)
    network = predictor_of(ritornel.train(mirrored, threads=1, **TINY))
    models["restricted"] = ritornel.Model(restricted(predictor_of(models["machine"]).rule, network, corpus))
    models["pattern"] = ritornel.train([list(f"ID-{n * 7919 % 10_000:04}") for n in range(60)], tokens="chars")
    models |= trace_models()
    models["function"] = ritornel.train([list(f"{x}+{y}={x + y}") for x in range(0, 200, 19) for y in range(0, 30, 7)])
    models["halves"] = ritornel.train([word + word[::-1] for word in WORDS])
    nested = ["[" * (n % 4) + ",".join(map(str, range(n, n + n % 3 + 1))) + "]" * (n % 4) for n in range(60)]
    models["grammar"] = ritornel.train(list(map(list, nested)), tokens="chars")
    models["regular"] = ritornel.train([["60", "62"] * n for n in range(1, 30)], threads=1)
    models["rule-classifier"] = ritornel.train(EVEN, text="text", label="label", threads=1)
    models["automaton"] = ritornel.Model(stochastic.fitted(Job(Structure(), {}, corpus), corpus, effort=0))
    pairs = pd.DataFrame({"given": [[1, 2, 3], [8, 2, 6, 4], [7, 5]], "wanted": [[3, 2, 1], [4, 6, 2, 8], [5, 7]]})
    models["program"] = ritornel.train(pairs, input="given", target="wanted")
    scores, names = HERE / "scores.json", HERE / "names.txt"
    recorded = json.loads(scores.read_text()) if scores.exists() else {}
    for name in models.keys() - recorded.keys():
        models[name].save(HERE / f"{name}.ritornel")
        recorded[name] = np.round(figures(models[name], name), 5).tolist()
    scores.write_text("{\n" + ",\n".join(f'"{name}": {recorded[name]}' for name in sorted(recorded)) + "\n}\n")
    kept = names.read_text().splitlines() if names.exists() else []
    names.write_text("\n".join(sorted(public_names().union(kept))) + "\n")


if __name__ == "__main__":
    record()
