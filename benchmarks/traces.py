"""The rules of traces: the Process Discovery Contest's logs, HDFS, and files that are opened and closed.

python benchmarks/traces.py FOLDER [contest] [hdfs] [names] [--damaged SHARE] [--seeds N] [--tuning]

FOLDER holds `rules/contest/*.jsonl` and `events/hdfs-{normal,abnormal}.txt`. Only the search for the rule is run and
timed, since the predictor has no say in a verdict. Contest logs 3 and 9 and every third abnormal HDFS line were set
aside while the laws were designed; `--tuning` leaves them out.
"""

import argparse
import json
import random
import time
from pathlib import Path

from ritornel.core.corpus import Tally
from ritornel.core.family import Structure
from ritornel.core.rule import Rule
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule

Lines = list[list[str]]

SET_ASIDE_LOGS = ("3", "9")
HDFS_TRAINING = 3_000


def damaged(lines: Lines, share: float, rng: random.Random) -> Lines:
    """That share of the lines lose, gain, change or swap a symbol."""
    symbols = [symbol for line in lines for symbol in line]
    lines = [list(line) for line in lines]
    for line in rng.sample(lines, round(share * len(lines))):
        at = rng.randrange(len(line))
        other = rng.choice(symbols)
        line[at : at + 2] = rng.choice(
            [
                line[at + 1 : at + 2],
                [other, *line[at : at + 2]],
                [other, *line[at + 1 : at + 2]],
                line[at : at + 2][::-1],
            ]
        )
    return lines


def learned(lines: Lines, share: float, seed: int) -> tuple[Rule, str]:
    """The rule, and a row's last cells: its kinds of law and the processor seconds."""
    reading = Reading()
    tally = Tally(Sources(damaged(lines, share, random.Random(seed))).read(reading), reading, end=True)
    started = time.process_time()
    rule = find_rule(Job(Structure(), {}, tally.corpus(tally.vocabulary()), seed=seed))
    return rule, f"{'+'.join(law.kind for law in rule.laws) or 'none'}\t{time.process_time() - started:.1f}"


def rejected(rule: Rule, lines: Lines) -> int:
    return sum(any(broke for _, broke in rule.follow(rule.start(), [*line, END])) for line in lines)


def contest(options: argparse.Namespace) -> None:
    print("log\tseed\t% right\tvalid rejected\tinvalid accepted\tlaws\tseconds")
    for path in sorted((options.folder / "rules/contest").glob("*.jsonl")):
        if options.tuning and path.stem in SET_ASIDE_LOGS:
            continue
        rows = list(map(json.loads, path.read_text().splitlines()))
        training, valid, invalid = (
            [row["text"].split() for row in rows if row.get("valid") is label] for label in (None, True, False)
        )
        for seed in range(options.seeds):
            rule, cells = learned(training, options.damaged, seed)
            errors = rejected(rule, valid), len(invalid) - rejected(rule, invalid)
            right = 100 * (1 - sum(errors) / (len(valid) + len(invalid)))
            print(path.stem, seed, f"{right:.1f}", *errors, cells, sep="\t", flush=True)


def hdfs(options: argparse.Namespace) -> None:
    normal, abnormal = (
        [line.split() for line in (options.folder / f"events/hdfs-{name}.txt").read_text().splitlines()]
        for name in ("normal", "abnormal")
    )
    parts = {"tuning": [line for number, line in enumerate(abnormal) if number % 3]}
    if not options.tuning:
        parts["set aside"] = abnormal[::3]
    print("seed\t% false alarms", *(f"% caught ({name})" for name in parts), "laws\tseconds", sep="\t")
    for seed in range(options.seeds):
        lines = random.Random(seed).sample(normal, len(normal))
        rule, cells = learned(lines[:HDFS_TRAINING], options.damaged, seed)
        shares = (100 * rejected(rule, own) / len(own) for own in (lines[HDFS_TRAINING:], *parts.values()))
        print(seed, *(f"{share:.2f}" for share in shares), cells, sep="\t", flush=True)


def file_trace(rng: random.Random, names: list[str], open_first: bool = False) -> list[str]:
    """Each name is opened, read and written, and closed, among the others."""
    line = []
    opened = []
    while names or opened:
        if names and (open_first or not opened or rng.random() < 0.45):
            opened.append(names.pop())
            line += ["open", opened[-1]]
        elif rng.random() < 0.5:
            line += [rng.choice(["read", "write"]), rng.choice(opened)]
        else:
            line += ["close", opened.pop(rng.randrange(len(opened)))]
    return line


def faulty(line: list[str], rng: random.Random) -> Lines:
    """A leak, a second close, a use before the open, and a use after the close."""
    name = rng.choice(line[1::2])
    opening = line.index(name) - 1
    closed = len(line) - line[::-1].index(name)
    return [
        line[: closed - 2] + line[closed:],
        [*line[:closed], "close", name, *line[closed:]],
        [*line[:opening], "read", name, *line[opening:]],
        [*line[:closed], "write", name, *line[closed:]],
    ]


def names(options: argparse.Namespace) -> None:
    print("seed\tvalid accepted of 10\tfaults caught of 40\tlaws\tseconds")
    known = [f"file{number}" for number in range(20)]
    for seed in range(options.seeds):
        rng = random.Random(seed)
        training = [file_trace(rng, rng.sample(known, rng.randint(1, 4))) for _ in range(100)]
        rule, cells = learned(training, options.damaged, seed)
        valid = [file_trace(rng, [f"novel{number}" for number in range(1000)], open_first=True) for _ in range(10)]
        invalid = [own for line in valid for own in faulty(line, rng)]
        print(seed, len(valid) - rejected(rule, valid), rejected(rule, invalid), cells, sep="\t", flush=True)


if __name__ == "__main__":
    benchmarks = {"contest": contest, "hdfs": hdfs, "names": names}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("benchmarks", nargs="*", default=list(benchmarks))
    parser.add_argument("--damaged", type=float, default=0.0)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.benchmarks:
        benchmarks[name](arguments)
