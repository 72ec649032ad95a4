"""The install that docs/use.md gives for scoring alone, and the models that it says are scored there."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
STORED, REQUIREMENTS = ROOT / "tests" / "compatibility", ROOT / "requirements-without-pytorch.txt"
NAMES = ["auto", "melody", "ngram", "ppm", "mixture", "elman", "gru", "untied", "stack", "symbol-queue", "classifier"]
PROGRAM = """
import importlib.util, json, sys
import ritornel

assert ritornel.__file__.startswith(sys.prefix) and not importlib.util.find_spec("torch")
probe, found = ["60", "62", "71", "60", "71", "50"], {}
for name in sys.argv[2:]:
    model = ritornel.load(f"{sys.argv[1]}/{name}.ritornel")
    if name == "classifier":
        found[name] = model.classify([probe]).probability.tolist()
    else:
        model.predict(probe), model.generate(probe, length=2), model.stream().feed("60")
        model.hypotheses(2, spell=name != "melody").advance(["60", "71"]).log_probabilities(probe)
        found[name] = model.score([probe], spell=False).surprisal.tolist()
print(json.dumps(found))
"""


def listed():
    return [line for line in REQUIREMENTS.read_text().splitlines() if not line.startswith("#")]


def needed(requirements, extra=""):
    """The installed distributions that pip would fetch for them."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            yield (distribution := metadata.distribution(requirement.name))
            for own in "", *requirement.extras:
                yield from needed(distribution.requires or (), own)


def call(*command, folder=None, status=0):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The programs of a new environment. Links to the packages of this one take the place of downloading them."""
    if sys.platform == "win32":
        pytest.skip("links need special rights on Windows")
    folder, source = tmp_path_factory.mktemp("environment"), tmp_path_factory.mktemp("source")
    venv.create(folder, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    packages, python = Path(paths["purelib"]), Path(paths["scripts"], "python")
    for distribution in {found.name: found for found in needed(listed())}.values():
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():  # a namespace may be shared
                (packages / top).symlink_to(distribution.locate_file(top))
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in "pyproject.toml", "README.md", "LICENSE", REQUIREMENTS.name:
        shutil.copy(ROOT / name, source)
    (builder := packages / "builder.pth").write_text(str(metadata.distribution("setuptools").locate_file("")))
    section = (ROOT / "docs" / "use.md").read_text("utf-8").partition("## Scoring without PyTorch")[2]
    own, dependencies = map(shlex.split, re.findall(r"^pip (install .*)", section, re.MULTILINE))
    offline = "--no-index", "--no-build-isolation", "--no-compile", "--ignore-installed"
    call(sys.executable, "-m", "pip", "--python", python, *own, *offline, folder=source)
    builder.unlink()
    call(sys.executable, "-m", "pip", "--python", python, *dependencies, "--no-index", folder=source)
    # With the files' times, and with the kernels that are compiled already.
    shutil.copytree(ROOT / "src" / "ritornel", packages / "ritornel", dirs_exist_ok=True)
    return python.parent


def test_the_requirements_are_the_projects_but_for_pytorch():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [Requirement(line).name for line in dependencies if line not in listed()] == ["torch"]
    assert set(listed()) < set(dependencies)


def test_the_usual_models_give_their_scores(scripts):
    found = json.loads(call(scripts / "python", "-c", PROGRAM, STORED, *NAMES).stdout)
    expected = json.loads((STORED / "scores.json").read_text())
    for name in NAMES:
        np.testing.assert_allclose(found[name], expected[name][: len(found[name])], atol=1e-3, err_msg=name)


def test_the_command_scores_and_says_what_needs_pytorch(scripts, tmp_path):
    (text := tmp_path / "text.txt").write_text("60 62 600\n")
    score = scripts / "ritornel", "score", STORED / "mixture.ritornel", text
    assert float(call(*score, "--spell", "--log10").stdout) < 0
    assert "needs PyTorch" in call(*score, "--adapt", status=2).stderr
