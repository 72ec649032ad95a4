"""A model file that was edited, with its checksum put right, is refused or scores soundly."""

import copy
import json
import random
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from safetensors import safe_open

import ritornel
from ritornel.api.parts import members
from ritornel.checksum import checksum
from ritornel.core import file
from ritornel.models.network.allocation import AllocationLimit

STORED = Path(__file__).parents[1] / "compatibility"
EDITS = 30
PROBES = [["60", "62", "71", "60", "71", "50"], ["64"], []]
VALUES = [None, True, False, -1, 0, 1, 2, 7, 8192, 10**30, 0.5, 1e-300, 1e308, "", "x", "60", [], [0], {}]
VALUES += ["neural", "classifier", "ppm", "repeat", "none", "rbp1n", "erbp-l1", "lstm", "grid", "both"]


def opened(name, folder=STORED):
    with safe_open(folder / f"{name}.ritornel", "numpy") as stored:
        return json.loads(stored.metadata()["ritornel"]), {key: stored.get_tensor(key) for key in stored.keys()}  # noqa: SIM118


def write(path, description, arrays):
    description = {key: value for key, value in description.items() if key != "checksum"}
    description["checksum"] = checksum(description, arrays)
    path.write_bytes(safetensors.numpy.save(arrays, {"ritornel": json.dumps(description)}))
    return path


def places(value):
    """Every (container, key) of a description, but only the ends of a long list."""
    keys = (
        value if isinstance(value, dict) else sorted({0, len(value) - 1}) if isinstance(value, list) and value else ()
    )
    for key in keys:
        yield value, key
        if key != "report":
            yield from places(value[key])


def edited(description, arrays, rng):
    description, arrays = copy.deepcopy(description), dict(arrays)
    if rng.random() < 0.75:
        container, key = rng.choice(list(places(description["members"])))
        container[key] = rng.choice(VALUES)
        if rng.random() < 0.05:
            del container[key]
        return description, arrays
    name = rng.choice(sorted(arrays))
    array = np.atleast_1d(arrays.pop(name)).copy()
    if array.size and rng.random() < 0.6:
        odd = [-9, -3, -2, -1, 0, 1, 5, 200, 2**31 - 1] if array.dtype.kind == "i" else [np.nan, np.inf, 0, -50]
        array.flat[rng.randrange(array.size)] = rng.choice(odd)
        return description, arrays | {name: array}
    changes = array[1:], array[:0], array.T, array[None], array.astype(np.float64), np.zeros_like(array)
    return description, arrays | {rng.choice([name] * 5 + ["other"]): np.ascontiguousarray(rng.choice(changes))}


def check(path):
    try:
        model = ritornel.load(path)
        classifies = model.info()["kind"] == "classifier"
        figures = (
            model.classify(PROBES, threads=1).probability if classifies else model.score(PROBES, threads=1).surprisal
        )
    except ritornel.InputError:
        return False
    assert np.isfinite(figures).all()
    return True


@pytest.mark.parametrize(
    "name", ["auto", "scrn", "ngram", "ppm", "melody", "symbol-queue", "mixture", "classifier", "rbp3"]
)
def test_an_edited_file_is_refused_or_scores_soundly(tmp_path, name):
    original, rng = opened(name), random.Random(name)
    assert check(write(tmp_path / "m", *original))
    assert not all([check(write(tmp_path / "m", *edited(*original, rng))) for _ in range(EDITS)])  # noqa: C419


@pytest.mark.parametrize(
    "name", ["auto", "scrn", "gru", "symbol-queue", "stack", "mixture", "classifier", "classifier-bayes", "rbp3"]
)
def test_so_is_a_network_in_todays_format(tmp_path, name):
    ritornel.load(STORED / f"{name}.ritornel").save(tmp_path / "saved.ritornel")
    original, rng = opened("saved", tmp_path), random.Random(name)
    assert original[0]["format_version"] == 3 and check(write(tmp_path / "m", *original))
    assert not all([check(write(tmp_path / "m", *edited(*original, rng))) for _ in range(EDITS)])  # noqa: C419


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("auto", {"hidden": 8192, "layers": 16}),
        ("auto", {"core": "none"}),
        ("auto", {"row_classes": [0, 1]}),
        ("auto", {"labels": ["x", "y"]}),
        ("auto", {"colour": "red"}),
        ("scrn", {"direct": 2000}),
        ("rbp3", {"hidden": 8192, "layers": 16}),
        ("classifier", {"given_labels": [1]}),
        ("stack", {"memory": {"memory": "stack", "hidden": 10**9, "memories": 10**9}}),
        ("stack", {"memory": {"memory": "grid", "hidden": 4, "memories": 1, "depth": 10**9}}),
    ],
)
def test_a_design_that_does_not_fit_its_weights_is_refused_at_once(tmp_path, name, changes):
    ritornel.load(STORED / f"{name}.ritornel").save(tmp_path / "saved.ritornel")
    description, arrays = opened("saved", tmp_path)
    description["members"][0]["config"]["design"] |= changes
    with pytest.raises(ritornel.InputError, match=r"m: the model file is damaged: [^\n]+$"):
        ritornel.load(write(tmp_path / "m", description, arrays))


@pytest.mark.parametrize(
    ("name", "part", "changes"),
    [
        ("auto", "network", {"hidden": 8192, "layers": 16}),
        ("scrn", "network", {"direct": 2000}),
        ("classifier", "shape", {"hidden": 8192, "embedding": 8192}),
        ("rbp3", "shape", {"hidden": 8192, "layers": 16}),
    ],
)
def test_small_weights_with_huge_settings_build_nothing_huge(tmp_path, name, part, changes):
    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            result = func(*args, **(kwargs or {}))
            assert not isinstance(result, torch.Tensor) or result.numel() < 10**7
            return result

    description, arrays = opened(name)
    description["members"][0]["config"][part] |= changes
    with Watch(), pytest.raises(ritornel.InputError, match="its weights do not fit its settings"):
        ritornel.load(write(tmp_path / "m", description, arrays))


def test_the_limit_counts_all_tensors_together():
    with AllocationLimit(100, ValueError("too many")):
        torch.nn.Linear(9, 9)
        with pytest.raises(ValueError, match="too many"):
            torch.zeros(11)


def test_a_pickle_is_not_opened(tmp_path):
    torch.save({"weight": torch.ones(2)}, tmp_path / "m")
    with pytest.raises(ritornel.InputError, match="not a Ritornel model"):
        ritornel.load(tmp_path / "m")


def test_a_model_has_a_largest_size(tmp_path, monkeypatch):
    model = ritornel.load(STORED / "ngram.ritornel")
    monkeypatch.setattr(file, "LARGEST_MODEL", 100)
    for action in lambda: model.save(tmp_path / "m"), lambda: ritornel.load(STORED / "ngram.ritornel"):
        with pytest.raises(ritornel.InputError, match="the limit is"):
            action()


def test_weights_that_could_not_be_loaded_replace_no_file(tmp_path):
    (tmp_path / "m").write_text("the old model")
    model = ritornel.load(STORED / "gru.ritornel")
    next(iter(members(model)[0].predictor.arrays().values())).fill(np.nan)
    with pytest.raises(ritornel.InputError, match="not a finite number"):
        model.save(tmp_path / "m")
    assert (tmp_path / "m").read_text() == "the old model"
