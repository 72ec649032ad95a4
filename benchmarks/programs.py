"""Programs from pairs, on other people's tasks, and the speed of `apply`.

python benchmarks/programs.py FOLDER [prose] [sygus] [list-functions] [1d-arc] [skills] [exports] [apply]

FOLDER has a folder for each benchmark. In `prose` are the task folders of Transformation.Text, from
github.com/microsoft/prose-benchmarks. Those whose name ends in an even number and that have five rows or more are used,
with the first three rows as examples. The others hold JSON Lines files with `input` or `inputs`, `output`, `split` and,
where a file has many tasks, `task`. Every third file is set aside: it is reported apart, and its programs never shown.

With `skills`, each task starts from the programs of all those before it. With `exports`, each solved task's Python and
SQL are run on its test rows.
"""

import argparse
import json
import logging
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pandas as pd

import ritornel
from ritornel.errors import InputError

BENCHMARKS = "prose", "sygus", "list-functions", "1d-arc"
PROSE_EXAMPLES = 3
PROSE_FEWEST_ROWS = 5


def prose_files(folder: Path) -> list[list[dict]]:
    files = []
    for path in sorted(folder.glob("*[02468]/spec.json")):
        pairs = json.loads(path.read_text("utf-8-sig"))["Examples"]
        rows = [
            {"inputs": pair["Input"], "output": pair["Output"], "split": "train" if n < PROSE_EXAMPLES else "test"}
            for n, pair in enumerate(pairs)
        ]
        if len(rows) >= PROSE_FEWEST_ROWS:
            files.append(rows)
    return files


def tasks(folder: Path, aside: bool, each: int) -> list[pd.DataFrame]:
    lines = (path.read_text("utf-8").splitlines() for path in sorted(folder.glob("*.jsonl")))
    files = prose_files(folder) if folder.name == "prose" else [list(map(json.loads, own)) for own in lines]
    found = []
    for number, file in enumerate(files):
        if (number % 3 == 2) == aside:
            rows = pd.DataFrame(file, dtype=object)
            if "inputs" in rows:
                rows = rows.join(pd.DataFrame(rows.pop("inputs").tolist(), dtype=object).add_prefix("input "))
            groups = [group for _, group in rows.groupby("task")][:each] if "task" in rows else [rows]
            found += [group for group in groups if (group.split == "test").any()]
    return found


def same(ours: object, theirs: object) -> bool:
    """A gap and an empty text are alike, as they are in a spreadsheet."""
    first, second = (cell if isinstance(cell, list) or not pd.isna(cell) else "" for cell in (ours, theirs))
    return first == second


def judged(model: "ritornel.Model", test: pd.DataFrame) -> Counter[str]:
    table = model.apply(test)
    right = pd.Series(map(same, table.predicted, table.output), table.index)
    if right.all():
        return Counter({"found": 1, "solved": 1, "right rows": len(table), "marked": int(table.unsure.sum())})
    return Counter({"found": 1, "wrong in silence": int((~right & ~table.unsure).any())})


def exports(model: "ritornel.Model", test: pd.DataFrame, inputs: list[str]) -> Counter[str]:
    import duckdb

    rows = test[inputs].to_numpy().tolist()
    counts = Counter[str]()
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        model.explain(output=f"{folder}/fill.py")
        fill = runpy.run_path(f"{folder}/fill.py")["fill"]
        counts["Python agrees"] += all(map(same, (fill(*row) for row in rows), test.output))
        try:
            model.explain(output=f"{folder}/fill.sql")
        except InputError:
            return counts + Counter(["SQL refused"])
        database.execute(Path(folder, "fill.sql").read_text("utf-8"))
        database.register("given", test[inputs].assign(place=range(len(test))))
        arguments = ", ".join(f'"{name}"' for name in inputs)
        answers = database.execute(f"SELECT fill_in({arguments}) FROM given ORDER BY place").fetchall()
        counts["SQL agrees"] += all(map(same, (answer for (answer,) in answers), test.output))
    return counts


def measure(folder: Path, given: argparse.Namespace) -> None:
    earlier = None
    for aside in [True] if given.aside else [False, True]:
        counts = Counter[str]({"tasks": 0, "found": 0, "solved": 0, "wrong in silence": 0})
        seconds = []
        for rows in tasks(folder, aside, given.each):
            inputs = [name for name in rows if name.startswith("input")]
            options = {"input": inputs, "target": "output", "blanks": "examples", "effort": given.effort}
            started = time.process_time()
            try:
                model = ritornel.train(rows[rows.split == "train"], init=earlier, threads=1, **options)
            except InputError:
                model = None
            seconds.append(time.process_time() - started)
            counts["tasks"] += 1
            if model:
                result = judged(model, rows[rows.split == "test"])
                counts.update(result)
                if result["solved"] and "exports" in given.parts:
                    counts.update(exports(model, rows[rows.split == "test"], inputs))
                earlier = model if "skills" in given.parts else None
        figures = ", ".join(f"{name} {count}" for name, count in counts.items())
        times = f"median {statistics.median(seconds):.2f} s, most {max(seconds):.1f} s"
        print(f"{folder.name}, {'set aside' if aside else 'developed on'}: {figures}; {times}", flush=True)


def apply_speed(count: int) -> None:
    days = pd.date_range("1950-01-01", periods=30_000).strftime("%d %b %Y").tolist()
    columns = {
        "names": (lambda n: f"{chr(65 + n % 26)}el {('Ng', 'Cole', 'Varga')[n % 3]}{chr(97 + n % 23)}", _short_name),
        "dates": (lambda n: days[n % len(days)], lambda text: str(pd.Timestamp(text).date())),
        "prices": (lambda n: f"{n * 7919 % 10**7 / 1000 + 0.0001:.4f}", lambda text: f"${float(text):,.2f}"),
    }
    code = "import sys, time; from ritornel.cli.main import run; run(sys.argv[1:]); print(time.process_time())"
    for name, (cell, target) in columns.items():
        cells = list(map(cell, range(count)))
        pairs = pd.DataFrame([(cells[n], target(cells[n])) for n in (40, 385, 1000)], columns=["given", "wanted"])
        with tempfile.TemporaryDirectory() as folder:
            ritornel.train(pairs, input="given", target="wanted").save(f"{folder}/model")
            pd.DataFrame({"given": cells}).to_csv(f"{folder}/rows.csv", index=False)
            command = [sys.executable, "-c", code, "apply", "model", "rows.csv", "-o", "out.csv"]
            seconds = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
        print(f"apply: {count:,} {name} in {float(seconds):.1f} s of processor time, from the start of the process")


def _short_name(name: str) -> str:
    return f"{name.split()[-1]}, {name[0]}."


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="+", choices=[*BENCHMARKS, "skills", "exports", "apply"])
    parser.add_argument("--each", type=int, default=50, help="tasks of each kind")
    parser.add_argument("--effort", type=float, help="in place of the default setting")
    parser.add_argument("--aside", action="store_true", help="only the tasks that are set aside")
    parser.add_argument("--rows", type=int, default=1_000_000, help="for apply")
    given = parser.parse_args()
    logging.getLogger("ritornel").setLevel(logging.ERROR)
    for name in BENCHMARKS:
        if name in given.parts:
            measure(given.folder / name, given)
    if "apply" in given.parts:
        apply_speed(given.rows)


if __name__ == "__main__":
    main()
