"""Patterns of real columns and logs, by plain `train`.

    python benchmarks/values.py columns FOLDER   # JSON Lines with `text` and `split`, made from FlashProfile's data
    python benchmarks/values.py alerts BGL_2k.log
    python benchmarks/values.py logs FOLDER      # Loghub's samples, *_2k.log

Every third column, every third log and the seeds from 4 on were set aside while the finder was tuned.
BGL is marked among the logs by its place, but was tuned on for its alerts.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import harmonic_mean, mean

import pandas as pd

import ritornel

OTHERS = 20  # values of each other column, which a pattern should reject
TRAINING_LINES = 1_000


def learned(lines: Sequence[str]) -> tuple[ritornel.Model, float]:
    """The model, and the processor seconds that it took."""
    started = time.process_time()
    model = ritornel.train(as_lines(lines), text="text")
    return model, time.process_time() - started


def as_lines(lines: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({"text": lines})


def accepted(model: ritornel.Model, lines: Sequence[str]) -> list[bool]:
    """A model without a rule accepts everything."""
    if model.explain()["headline"] == "No rule found.":
        return [True] * len(lines)
    return model.check(as_lines(lines))["valid"].tolist()


def exported(model: ritornel.Model) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pattern.regex")
        model.explain(output=path)
        return path.read_text("utf-8")


def columns(folder: Path, with_set_aside: bool) -> None:
    data = {path.stem: list(map(json.loads, path.read_text("utf-8").splitlines())) for path in sorted(folder.iterdir())}
    scores = {False: [], True: []}
    lengths = []
    for number, (name, rows) in enumerate(data.items()):
        set_aside = number % 3 == 2
        if set_aside and not with_set_aside:
            continue
        model, seconds = learned([row["text"] for row in rows if row["split"] == "train"])
        others = [row["text"] for other, own in data.items() if other != name for row in own[:OTHERS]]
        recall = mean(accepted(model, [row["text"] for row in rows if row["split"] != "train"]))
        rejected = 1 - mean(accepted(model, others))
        scores[set_aside].append(harmonic_mean([recall, rejected]))
        pattern = exported(model)
        lengths.append(len(pattern))
        print(f"{name:26}{'*' if set_aside else ' '} {recall:.3f} {rejected:.3f} {seconds:5.2f} s  {pattern}")
    print(f"tuned on {mean(scores[False]):.3f}; all {mean(scores[False] + scores[True]):.3f}")
    if with_set_aside:
        print(f"set aside (*) {mean(scores[True]):.3f}")
    print(f"exported patterns of {mean(lengths):.0f} characters on average")


def alerts(path: Path, with_set_aside: bool) -> None:
    """A line's first field is its label, `-` if it is normal, and is not shown to the model."""
    labels, lines = zip(*(line.split(" ", 1) for line in path.read_text("utf-8").splitlines()), strict=True)
    normal = [number for number, label in enumerate(labels) if label == "-"]
    seeds = range(1, 7 if with_set_aside else 4)
    samples = {f"seed {seed}": random.Random(seed).sample(normal, TRAINING_LINES) for seed in seeds}
    samples["the first"] = normal[:TRAINING_LINES]
    for name, sample in samples.items():
        model, seconds = learned([lines[number] for number in sorted(sample)])
        rest = sorted(set(range(len(lines))) - set(sample))
        verdicts = accepted(model, [lines[number] for number in rest])
        flagged = {number for number, valid in zip(rest, verdicts, strict=True) if not valid}
        true = {number for number in rest if labels[number] != "-"}
        f1 = 2 * len(flagged & true) / (len(flagged) + len(true))
        found = f"{len(flagged & true)} of {len(true)} alerts, {len(flagged - true)} false alarms"
        print(f"{name:10} F1 {f1:.3f}: {found}; {seconds:.1f} s")


def logs(folder: Path, with_set_aside: bool) -> None:
    """From a random half of each log: the share of its other half accepted, and of the other logs' lines rejected."""
    data = {path.stem: path.read_text("utf-8").splitlines() for path in sorted(folder.glob("*_2k.log"))}
    for number, (name, lines) in enumerate(data.items()):
        set_aside = number % 3 == 2
        if set_aside and not with_set_aside:
            continue
        random.Random(1).shuffle(lines)
        model, seconds = learned(lines[:TRAINING_LINES])
        others = [line for other, own in data.items() if other != name for line in own[:OTHERS]]
        recall = mean(accepted(model, lines[TRAINING_LINES:]))
        rejected = 1 - mean(accepted(model, others))
        summary = model.explain()["summary"][0][:100]
        print(f"{name:16}{'*' if set_aside else ' '} {recall:.3f} {rejected:.3f} {seconds:5.1f} s  {summary}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["columns", "alerts", "logs"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--tuning", action="store_true", help="leave out what is set aside")
    arguments = parser.parse_args()
    {"columns": columns, "alerts": alerts, "logs": logs}[arguments.benchmark](arguments.path, not arguments.tuning)
