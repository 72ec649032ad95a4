"""The inputs of `ritornel demo`: real data that every machine with Ritornel has."""

import importlib.metadata
import json
import os
import random
import shutil
import sys
from pathlib import Path
from types import FrameType
from typing import Any

import babel.localedata

_PACKAGES = 40
_METADATA = "name", "version", "summary", "requires_python", "requires_dist"
_RUNS = 100
_MOST_ENTRIES = 3  # in a folder


def locale_names() -> list[str]:
    """Those of the Unicode CLDR, such as `en_GB`."""
    return sorted(babel.localedata.locale_identifiers())


def write_package_files(folder: Path) -> None:
    """A JSON file for each of some installed packages, with a part of its metadata."""
    packages = sorted(importlib.metadata.distributions(), key=lambda package: package.name)
    for package in packages[:_PACKAGES]:
        fields = {name: value for name, value in package.metadata.json.items() if name in _METADATA}
        record = {"metadata": fields, "files": len(package.files or ())}
        (folder / f"{package.name}.json").write_text(json.dumps(record, indent=2), "utf-8")


def removal_traces(folder: Path) -> list[list[str]]:
    """The system calls that `shutil.rmtree` makes, for each of many random trees of folders."""
    rng = random.Random(0)
    traces = []
    for _ in range(_RUNS):
        _plant_tree(folder / "tree", rng, depth=1)
        traces.append(_calls_to_remove(folder / "tree"))
    return traces


def _plant_tree(folder: Path, rng: random.Random, depth: int) -> None:
    folder.mkdir()
    for number in range(rng.randint(0, _MOST_ENTRIES)):
        if rng.random() < 1 / (1 + depth):
            _plant_tree(folder / str(number), rng, depth + 1)
        else:
            (folder / str(number)).touch()


def _calls_to_remove(tree: Path) -> list[str]:
    calls = []
    watched = os.open, os.scandir, os.unlink, os.rmdir, os.close

    def note(_: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and function in watched:
            calls.append(function.__name__)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        shutil.rmtree(tree)
    finally:
        sys.setprofile(before)
    return calls
