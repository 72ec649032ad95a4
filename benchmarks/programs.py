"""Programs from pairs, on other people's tasks. docs/programs.md has the results, and says where the data comes from.

python benchmarks/programs.py FOLDER [sygus] [list-functions] [1d-arc] [skills] [apply] [--each N] [--effort N]

FOLDER has a folder of JSON Lines files for each benchmark, with `input` or `inputs`, `output`, `split` and, where a
file has many tasks, `task`. Every third file is set aside: it is reported apart, and its programs are never shown.
"""

import argparse
import json
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

import ritornel
from ritornel.errors import InputError

BENCHMARKS = "sygus", "list-functions", "1d-arc"


def tasks(folder: Path, aside: bool, each: int) -> list[tuple[str, pd.DataFrame]]:
    found = []
    for number, path in enumerate(sorted(folder.glob("*.jsonl"))):
        if (number % 3 == 2) == aside:
            rows = pd.DataFrame(map(json.loads, path.read_text("utf-8").splitlines()))
            if "inputs" in rows:
                rows = rows.join(pd.DataFrame(rows.pop("inputs").tolist()).add_prefix("input "))
            groups = [group for _, group in rows.groupby("task")][:each] if "task" in rows else [rows]
            found += [(path.stem, group) for group in groups if (group.split == "test").any()]
    return found


def attempt(rows: pd.DataFrame, **options: object) -> tuple[dict[str, float], "ritornel.Model | None"]:
    started, model, result = time.process_time(), None, {"found": 0.0, "solved": 0.0, "marked": 0.0}
    inputs = [name for name in rows if name.startswith("input")]
    with suppress(InputError):
        train = rows[rows.split == "train"]
        model = ritornel.train(train, input=inputs, target="output", blanks="examples", threads=1, **options)
    seconds = time.process_time() - started
    if model:
        table = model.apply(rows[rows.split == "test"])
        wrong = table[[ours != theirs for ours, theirs in zip(table.predicted, table.output, strict=True)]]
        result = {"found": 1.0, "solved": float(wrong.empty), "marked": float(wrong.unsure.any())}
    return result | {"seconds": seconds}, model


def report(name: str, results: list[dict[str, float]]) -> None:
    totals = [round(sum(result[key] for result in results)) for key in ("found", "solved", "marked")]
    seconds = [result["seconds"] for result in results]
    times = (f"{figure(seconds):.1f}" for figure in (statistics.median, statistics.mean, max))
    print(name, len(results), *totals, *times, sep="\t", flush=True)


def measure(folder: Path, skills: bool, each: int, effort: dict[str, float]) -> None:
    """With `skills`, each task starts from the programs of all those before it."""
    start = None
    for aside in False, True:
        results: dict[str, list[dict[str, float]]] = {}
        for name, rows in tasks(folder, aside, each):
            result, model = attempt(rows, init=start, **effort)
            start = model if skills and model else start
            results.setdefault(name, []).append(result)
        for name, own in results.items():
            if len(own) > 1:
                report(f"  {name}", own)
        title = f"{folder.name}{', with skills' * skills}{', set aside' * aside}"
        report(title, [result for own in results.values() for result in own])


def apply_speed(count: int = 100_000) -> None:
    names = [f"{first}{n % 97} {last}" for n in range(count // 4) for first in ("Al", "Bea") for last in ("Ng", "Cole")]
    with tempfile.TemporaryDirectory() as folder:
        pairs = pd.DataFrame({"name": ["Ada Lovelace", "Alan Turing"], "short": ["Lovelace, A.", "Turing, A."]})
        pairs.loc[2] = "Grace Hopper", "Hopper, G."
        ritornel.train(pairs, input="name", target="short").save(f"{folder}/model")
        pd.DataFrame({"name": names}).to_csv(f"{folder}/names.csv", index=False)
        code = "import sys, time; from ritornel.cli.main import run; run(sys.argv[1:]); print(time.process_time())"
        command = [sys.executable, "-c", code, "apply", "model", "names.csv", "-o", "out.csv"]
        seconds = float(subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout)
    print(f"apply: {count:,} rows in {seconds:.1f} s, from the start of the process")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="+", choices=[*BENCHMARKS, "skills", "apply"])
    parser.add_argument("--each", type=int, default=50, help="tasks of each kind")
    parser.add_argument("--effort", type=float, help="in place of the default setting")
    given = parser.parse_args()
    logging.getLogger("ritornel").setLevel(logging.ERROR)
    print("tasks\tcount\tfound\tsolved\twrong but marked\tmedian seconds\tmean\tmost")
    effort = {"effort": given.effort} if given.effort else {}
    for name in BENCHMARKS:
        if name in given.parts:
            measure(given.folder / name, "skills" in given.parts, given.each, effort)
    if "apply" in given.parts:
        apply_speed()


if __name__ == "__main__":
    main()
