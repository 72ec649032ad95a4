"""Every command and its Python twin, timed as whole programs beside the peers that do the same job.

    python benchmarks/commands.py DATA [--only PATTERN] [--threads 2] [--kenlm FOLDER] [--flexfringe FOLDER]

DATA has the folders ptb/, nbest/ and languages/flare/. The Python peers are aalpy, tdda, pm4py and lark; a peer that is
not installed is passed over. "cold" is the command with an empty cache of kernels. A ratio is the peer's time over the
command's, so above 1 is in our favour. See docs/speed.md.
"""

import argparse
import os
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import command_inputs
from measuring import Finished, run

HERE = Path(__file__).resolve().parent
LABELLED, LABELLED_IN_PYTHON = "--text text --label label", "text='text', label='label'"
EVENTS, EVENTS_IN_PYTHON = "--sequence case --symbol activity", "sequence='case', symbol='activity'"
PAIRS, PAIRS_IN_PYTHON = "--input name,born --target badge", "input='name,born', target='badge'"
PEER_SECONDS = 90  # of processor time, at which a peer is stopped
PEER_GIGABYTES = 8
LONG_ENOUGH = 3  # seconds, beyond which a run is not repeated
PACKAGES = {"rpni": "aalpy", "rexpy": "tdda", "regex": "re", "lark": "lark", "skeleton": "pm4py"}

# The commands that make the models which jobs read.
RECIPES = {
    "column.model": "train {examples}/shipments.csv --text order -o column.model",
    "nested.model": "train blocks-200.txt -o nested.model",
    "parity.model": f"train parity-10000.tsv {LABELLED} -o parity.model",
    "codes.model": "train codes-1000.txt -o codes.model",
    "codes.regex": "explain codes.model -o codes.regex",
    "terms.model": "train terms-200.txt -o terms.model",
    "log.model": f"train log-5000.csv {EVENTS} -o log.model",
    "people.model": f"train people-20.csv {PAIRS} -o people.model",
    "small.model": "train seen-2000.txt --model ngram -o small.model",
    "network.model": "train seen-20000.txt --model lstm --set epochs=1 -o network.model",
    "5-gram.model": "train seen-1000000.txt --model ngram --closed -o 5-gram.model",
    "5-gram.arpa": "convert 5-gram.model 5-gram.arpa",
    "5-gram.bin": "{kenlm}/build_binary 5-gram.arpa 5-gram.bin",
}


@dataclass
class Job:
    name: str
    command: str  # after `ritornel`. `< FILE` at its end is its standard input
    python: str = ""  # its twin, after `ritornel.`
    peers: dict[str, str] = field(default_factory=dict)  # a program's path, or a function of command_peers.py
    is_small: bool = False  # and so it is timed cold too


def training(name: str, data: str, options: str = "", arguments: str = "", **more: object) -> Job:
    return Job(name, f"train {data} {options} -o out.model", f"train('{data}', {arguments}).save('out.model')", **more)


def using(name: str, verb: str, model: str, data: str, **more: object) -> Job:
    return Job(name, f"{verb} {model} {data}", f"load('{model}').{verb}('{data}')", **more)


def log10(name: str, ours: str, theirs: str) -> Job:
    text = "unseen-10000000.txt"
    twin = f"load('{ours}').score('{text}', by='sequence', spell=False)"
    return Job(name, f"score {ours} {text} --log10", twin, {"KenLM": f"{{kenlm}}/query -v sentence {theirs} < {text}"})


def following(rows: int) -> Job:
    return Job(f"score --follow {rows}", f"score log.model - --follow < log-{rows}.csv")


def parity(size: int, **more: object) -> Job:
    peers = {
        "AALpy": f"rpni parity-{size}.tsv",
        "FlexFringe": f"{{flexfringe}}/flexfringe --ini {{flexfringe}}/ini/edsm.ini abbadingo-{size}.dat",
    }
    return training(f"train parity {size}", f"parity-{size}.tsv", LABELLED, LABELLED_IN_PYTHON, peers=peers, **more)


def laws(size: int, **more: object) -> Job:
    peers = {"pm4py": f"skeleton log-{size}.csv"}
    return training(f"train laws {size}", f"log-{size}.csv", EVENTS, EVENTS_IN_PYTHON, peers=peers, **more)


def pattern(size: int, **more: object) -> Job:
    return training(f"train pattern {size}", f"codes-{size}.txt", peers={"rexpy": f"rexpy codes-{size}.txt"}, **more)


def counting(size: int, **more: object) -> Job:
    peers = {"KenLM": f"{{kenlm}}/lmplz -o 5 -S 1G -T . --discount_fallback --skip_symbols < seen-{size}.txt"}
    return training(f"train n-gram {size}", f"seen-{size}.txt", "--model ngram", "model='ngram'", peers=peers, **more)


SMALL = {"is_small": True}
COLUMN = "{examples}/shipments.csv"
JOBS = [
    Job("help", "--help"),
    # The README's examples, and every other command on the first of them
    training("train README column", COLUMN, "--text order", "text='order'", **SMALL),
    training("train README files", "{examples}/menus", "--per-file", "per_file=True", **SMALL),
    training(
        "train README traces",
        "{examples}/orders.csv",
        "--sequence order --symbol activity",
        "sequence='order', symbol='activity'",
        **SMALL,
    ),
    Job("explain README", "explain column.model", "load('column.model').explain()", **SMALL),
    using("check README", "check", "column.model", COLUMN, **SMALL),
    using("score README", "score", "column.model", COLUMN, **SMALL),
    using("evaluate README", "evaluate", "column.model", COLUMN, **SMALL),
    Job("predict README", "predict column.model ORD-", "load('column.model').predict('ORD-')", **SMALL),
    Job("generate README", "generate column.model -n 100", "load('column.model').generate(count=100)", **SMALL),
    Job("info README", "info column.model", "load('column.model').info()"),
    Job("report README", f"report column.model {COLUMN} -o out.html"),
    # Rules
    training("train blocks 200", "blocks-200.txt", **SMALL),
    using("check blocks 50000", "check", "nested.model", "blocks-50000.txt"),
    using("score depth 10000", "score", "nested.model", "deep-10000.txt"),
    using("score depth 100000", "score", "nested.model", "deep-100000.txt"),
    training(
        "train parity FLaRe", "flare-0.tsv", LABELLED, LABELLED_IN_PYTHON, peers={"AALpy": "rpni flare-0.tsv"}, **SMALL
    ),
    parity(10_000, **SMALL),
    parity(1_000_000),
    using("check parity 200000", "check", "parity.model", "parity-200000.tsv"),
    using("classify parity 200000", "classify", "parity.model", "parity-200000.tsv"),
    pattern(1000, **SMALL),
    pattern(200_000),
    using(
        "check pattern 200000",
        "check",
        "codes.model",
        "codes-200000.txt",
        peers={"re": "regex codes.regex codes-200000.txt"},
    ),
    training("train grammar 200", "terms-200.txt", **SMALL),
    training("train grammar 20000", "terms-20000.txt"),
    using("check grammar 200", "check", "terms.model", "terms-200.txt", peers={"Lark": "lark terms-200.txt"}, **SMALL),
    using("check grammar 20000", "check", "terms.model", "terms-20000.txt", peers={"Lark": "lark terms-20000.txt"}),
    laws(5000, **SMALL),
    laws(500_000),
    using(
        "check laws 500000",
        "check",
        "log.model",
        "log-500000.csv",
        peers={"pm4py": "skeleton log-5000.csv log-500000.csv"},
    ),
    following(20_000),
    following(200_000),
    # Programs
    training("train program", "people-20.csv", PAIRS, PAIRS_IN_PYTHON, **SMALL),
    using("apply 20", "apply", "people.model", "people-20.csv", **SMALL),
    using("apply 100000", "apply", "people.model", "people-100000.csv"),
    # Text
    counting(2000, **SMALL),
    counting(1_000_000),
    using("score n-gram 400", "score", "small.model", "unseen-400.txt", **SMALL),
    using("score n-gram 10000000", "score", "5-gram.model", "unseen-10000000.txt"),
    using("evaluate n-gram 2000000", "evaluate", "5-gram.model", "unseen-2000000.txt"),
    log10("log10 ARPA", "5-gram.arpa", "5-gram.arpa"),
    log10("log10 converted", "5-gram.model", "5-gram.bin"),
    Job("convert to ARPA", "convert 5-gram.model out.arpa"),
    Job("convert from ARPA", "convert 5-gram.arpa out.model", "load('5-gram.arpa').save('out.model')"),
    using("score network 400", "score", "network.model", "unseen-400.txt", **SMALL),
    using("score network 100000", "score", "network.model", "unseen-100000.txt"),
    Job("crossval", "crossval seen-20000.txt --model ngram", "crossval('seen-20000.txt', model='ngram')"),
    Job(
        "mix",
        "mix 5-gram.model --cache ngram --tune unseen-20000.txt -o out.model",
        "mix(['5-gram.model'], 'unseen-20000.txt', cache=['ngram'])",
    ),
    Job("rescore", "rescore 5-gram.model {data}/nbest/test/easy"),
    Job("sweep", "sweep sweep-20000.toml --store {scratch}/jobs # seen-20000.txt"),
    Job("task sample", "task sample reversal --count 10000"),
    Job("school run", "school run --lesson {examples}/plural_lesson.py"),
]


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self._options = options
        self._work = work
        self._places = {name: Path(value).resolve() for name, value in vars(options).items() if isinstance(value, Path)}
        self._places |= {"examples": HERE.parent / "examples"}

    def race(self, job: Job) -> None:
        ours = self._timed(job.command, f"{job.name}.ritornel")
        if any("Compiling kernels" in line for _, line in ours.lines):
            ours = self._timed(job.command, f"{job.name}.ritornel")
        _report(job, "ritornel", ours)
        if job.is_small and not self._options.quick:
            _report(job, "cold", self._timed(job.command, "cold", is_cold=True))
        if job.python and not self._options.quick:
            program = shlex.quote(f"import ritornel; ritornel.{job.python}")
            _report(job, "Python", self._timed(f"{sys.executable} -c {program}", "python"))
        for name, command in job.peers.items():
            if self._has(command):
                _report(job, name, self._timed(command, f"{job.name}.{name}", is_peer=True), ours)
                if job.name.startswith("log10"):
                    self._compare_scores(job.name)

    def _has(self, peer: str) -> bool:
        program = peer.split()[0]
        if program in PACKAGES:
            return find_spec(PACKAGES[program]) is not None
        folder, name = program.split("/")
        place = self._places.get(folder.strip("{}"))
        return place is not None and (place / name).exists()

    def _timed(self, command: str, name: str, is_cold: bool = False, is_peer: bool = False) -> Finished:
        """The quickest of the repeats. Standard output goes to a file."""
        self._make_inputs(command)
        runs: list[Finished] = []
        for _ in range(1 if is_cold else self._options.repeats):
            with tempfile.TemporaryDirectory() as scratch:
                steps = [f"exec >{shlex.quote(name)}.out"]
                if is_cold:
                    steps.append(f"export NUMBA_CACHE_DIR={scratch}")
                if is_peer:
                    steps += [f"ulimit -t {PEER_SECONDS}", f"ulimit -d {PEER_GIGABYTES * 10**6}", "ulimit -c 0"]
                steps.append(f"exec {self._spelled_out(command.format(scratch=scratch, **self._places))}")
                threads = self._options.threads
                runs.append(run("sh", "-c", "; ".join(steps), threads=threads, folder=self._work, may_fail=True))
            if runs[-1].seconds > LONG_ENOUGH:
                break
        done = min(runs, key=lambda own: own.seconds)
        found_invalid = command.startswith("check") and done.status == 1
        if done.status and not (is_peer or found_invalid):
            sys.exit(f"{command} failed:\n" + "\n".join(line for _, line in done.lines[-10:]))
        return done

    def _spelled_out(self, command: str) -> str:
        program = command.split()[0]
        if program in PACKAGES:
            return f"{sys.executable} {HERE / 'command_peers.py'} {command}"
        return command if "/" in program else f"{sys.executable} -m ritornel {command}"

    def _make_inputs(self, command: str) -> None:
        for name in re.findall(r"[\w.-]+", command):
            if (self._work / name).exists():
                continue
            if name in RECIPES and RECIPES[name] != command:
                self._timed(RECIPES[name], "recipe")
            elif command_inputs.NAME.fullmatch(name):
                # In a process of its own, since the memory of this one would count for every program that it starts.
                run(sys.executable, HERE / "command_inputs.py", name, self._places["data"], folder=self._work)

    def _compare_scores(self, name: str) -> None:
        with (self._work / f"{name}.ritornel.out").open() as ours, (self._work / f"{name}.KenLM.out").open() as theirs:
            totals = (float(line.split()[1]) for line in theirs if line.startswith("Total"))
            largest = max(abs(float(line) - total) for line, total in zip(ours, totals, strict=True))
        print(f"# the largest difference from KenLM in a sentence's log10 is {largest:.1e}")


def _report(job: Job, program: str, done: Finished, ours: Finished | None = None) -> None:
    figures = [f"{done.seconds:.2f}", f"{done.processor_seconds:.2f}", f"{done.megabytes:.0f}"]
    if ours:
        figures += [f"{done.seconds / ours.seconds:.2f}", f"{done.processor_seconds / ours.processor_seconds:.2f}"]
        if done.status:
            figures.append("unfinished")
    print(job.name, program, *figures, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", metavar="PATTERN", help="the jobs in whose names it is found")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=1, help="the quickest counts")
    parser.add_argument("--quick", action="store_true", help="leave out cold runs and Python twins")
    parser.add_argument("--work", type=Path, help="a folder in which inputs and models are kept for the next run")
    parser.add_argument("--kenlm", type=Path, help="the folder of KenLM's programs")
    parser.add_argument("--flexfringe", type=Path, help="FlexFringe's folder, with its program built")
    options = parser.parse_args()
    for name in "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE":  # they would slow printing and imports
        os.environ.pop(name, None)
    print("job", "program", "seconds", "processor_seconds", "MB", "ratio", "processor_ratio", sep="\t")
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        work.mkdir(exist_ok=True)
        bench = Bench(options, work)
        for job in JOBS:
            if re.search(options.only, job.name):
                bench.race(job)


if __name__ == "__main__":
    main()
