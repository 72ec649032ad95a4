"""Ritornel and its peers in turn, on the same data and threads: medians, ratios and peak memory.

    python benchmarks/peers.py --treebank FOLDER --melodies FOLDER --faster-rnnlm PROGRAM --stack-rnn PROGRAM ...

Peers are built outside this repository. One that is not given, or not installed, is reported as absent. Use a quiet
machine. Each race begins with an untimed run of ours where kernels may have to compile.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from measuring import Finished, ritornel, run, settings

NUMBER = r"([\d.,]+(?:e-?\d+)?)"
NETWORK = ["--model", "lstm", "--relations", "repeat"]
SCRN = ["--model", "scrn", *settings(hidden=100, context=40)]
# For a run that is too short to overfit; chosen on the validation text.
BRIEF = settings(dropout=0, input_dropout=0, batch=3072, rate=0.022, momentum=0.5, clip=0.25, class_sweeps=2)
PEER_SCRN = ["-hidden", 140, "-hidden-type", "scrn40"]
# The best of 16 settings, on the validation text.
PEER_TUNED = [*PEER_SCRN, "-arity", 20, "-alpha", 0.05, "-bptt", 0]
PEER_MAXENT = ["-hidden", 100, "-hidden-type", "sigmoid", "-direct", 100, "-direct-order", 4]
STEPS = 5000


class Result(NamedTuple):
    figure: float
    megabytes: float
    note: str = ""


class Race(NamedTuple):
    title: str
    unit: str  # a rate if it has a slash, and otherwise a time
    ours: Callable[[], Result]
    peer: Callable[[], Result] | None


def in_process(*arguments: object, threads: int = 1) -> Finished:
    return run(sys.executable, Path(__file__).with_name("in_process.py"), *arguments, threads=threads)


class Races:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch, self.model = options, scratch, scratch / "ours.model"
        self.training, self.valid, self.test = (options.treebank / f"ptb.{x}.txt" for x in ("train", "valid", "test"))

    def _train(self, *arguments: object, threads: int = 1) -> Finished:
        protocol = "--valid", self.valid, "--closed", "-o", self.model
        return ritornel("train", self.training, *protocol, *arguments, threads=threads)

    def _faster_rnnlm(self, shape: list, threads: int = 1, until: str | None = None) -> Finished:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            files = "-rnnlm", Path(folder, "model"), "-train", self.training, "-valid", self.valid
            return run(self.options.faster_rnnlm, *files, *shape, "-threads", threads, until=until)

    def training_speed(self) -> Iterator[Race]:
        def ours(threads: int) -> Result:
            done = self._train(*SCRN, *settings(epochs=1), threads=threads)
            peak = in_process("products", threads=threads).last(f"peak {NUMBER}")
            return Result(done.last(f"Trained at {NUMBER}"), done.megabytes, f"products peak at {peak:.0f} GFLOPS")

        def peer(threads: int) -> Result:
            done = self._faster_rnnlm(PEER_SCRN, threads, until="Epoch.*valid")
            return Result(1000 * done.last(f"{NUMBER} Kwords"), done.megabytes)

        self._train(*SCRN, "--time-limit", 4)
        for threads in 1, 2:
            theirs = self.options.faster_rnnlm and partial(peer, threads)
            yield Race(f"SCRN 100 + 40, {threads} thread(s); faster-rnnlm", "words/s", partial(ours, threads), theirs)

    def time_to_perplexity(self) -> Iterator[Race]:
        """Our run gets longer until it reaches the peer's best perplexity; every attempt is listed and timed."""
        self._train(*SCRN, "--time-limit", 4)
        for title, shape, goal, shortest in (
            ("SCRN 100 + 40 to the perplexity of faster-rnnlm's, tuned", PEER_TUNED, [155.0], 1.0),
            ("SCRN 100 + 40 to the perplexity of faster-rnnlm's max-ent model", PEER_MAXENT, [147.0], 1.3),
        ):

            def peer(shape: list = shape, goal: list = goal) -> Result:
                done = self._faster_rnnlm(shape)
                seconds, bits = min(done.find(f"Epoch.*valid: +{NUMBER}"), key=lambda pair: pair[1])
                goal[0] = 2**bits
                return Result(seconds, done.megabytes, f"perplexity {goal[0]:.1f}")

            def ours(goal: list = goal, epochs: float = shortest) -> Result:
                seconds, attempts = 0.0, []
                while epochs < 8:
                    done = self._train(*SCRN, *BRIEF, *settings(epochs=round(epochs, 2)))
                    info = run(sys.executable, "-m", "ritornel", "info", self.model)
                    seconds, reached = seconds + done.seconds, 2 ** info.last(f"^valid_bits\t{NUMBER}")
                    attempts.append(f"{reached:.1f} after {epochs:.2f} epochs in {done.seconds:.1f} s")
                    if reached <= goal[0]:
                        return Result(seconds, done.megabytes, ", then ".join(attempts))
                    epochs *= 1.15
                sys.exit(f"perplexity {goal[0]:.1f} was not reached: {', then '.join(attempts)}")

            yield Race(title, "s", ours, self.options.faster_rnnlm and peer)

    def counting(self) -> Iterator[Race]:
        """From the start of a command to its last validation. The peer has its authors' smallest recipe for each."""

        def ours(task: str) -> Result:
            outputs = "-o", self.scratch / "lengths.tsv", "--plot", self.scratch / "lengths.png"
            done = ritornel("task", "learn", task, "--lengths", "1-60", *outputs)
            right = done.last(r"right at (\d+) of")
            seconds, restarts = done.find(r"^Restart (\d+)")[-1]
            return Result(seconds, done.megabytes, f"right at {right:.0f} of 60 lengths, {restarts:.0f} restart(s)")

        def peer(symbols: int) -> Result:
            (self.scratch / "data").mkdir(exist_ok=True)
            recipe = (
                f"-ntask 1 -nchar {symbols} -nhid 10 -nstack {symbols - 1} -lr .1 -nmax 10 -depth 2 -bptt 50 -mod 1"
            )
            done = run(self.options.stack_rnn, *recipe.split(), folder=self.scratch)
            right = [accuracy == 1 for _, accuracy in done.find(f"accuracy: {NUMBER}")]
            # The last line of all waits in the program's buffer until its tests are over.
            seconds = done.find(r"\[valid].*nmax:(\d+)")[-2][0]
            return Result(seconds, done.megabytes, f"right at {sum(right)} of {len(right)} lengths")

        ours("anbn")
        for symbols, task in (2, "anbn"), (3, "anbncn"):
            theirs = self.options.stack_rnn and partial(peer, symbols)
            yield Race(f"{task} up to n = 60; Stack-RNN", "s", partial(ours, task), theirs)

    def streaming(self) -> Iterator[Race]:
        def steps(*arguments: object) -> Result:
            done = in_process(*arguments, STEPS)
            return Result(1e6 * done.last(f"seconds {NUMBER}") / STEPS, done.megabytes)

        letters = self.scratch / "letters.txt"
        letters.write_text("".join(" ".join(line) + "\n" for line in self.test.read_text().splitlines()[:200]))
        for text in self.training, letters:
            ritornel("train", text, *NETWORK, "--time-limit", 5, "-o", self.model)
            shape = [
                int(in_process("our_steps", self.model, text, 1).last(f"{x} (\\d+)")) for x in ("hidden", "outcomes")
            ]
            title = "stream.feed, the default network with {} units and {:,} outcomes; nn.LSTM and softmax".format(
                *shape
            )
            yield Race(
                title, "µs", partial(steps, "our_steps", self.model, text), partial(steps, "torch_steps", *shape)
            )

    def melodies(self) -> Iterator[Race]:
        """Ten-fold cross-validation of pitch, with both a long-term and a short-term model, as whole commands."""
        options = self.options

        def ours() -> Result:
            scores = "--detail", "-o", self.scratch / "notes.tsv"
            done = ritornel("crossval", options.melodies, "--model", "ppm", "--closed", "--folds", 10, *scores)
            return Result(done.seconds, done.megabytes)

        def peer() -> Result:
            # Its command line would model note lengths too.
            call = "import App, sys; App.cross_validation(sys.argv[1], k_fold=10, viewPoints=['pitch'])"
            done = run(options.idyompy_python, "-c", call, options.melodies, folder=options.idyompy)
            return Result(done.seconds, done.megabytes)

        if options.melodies:
            ours()
            yield Race("PPM on melodies; IDyOMpy", "s", ours, options.idyompy and peer)


def describe(results: list[Result]) -> list[str]:
    if not results:
        return ["absent", "", "", ""]
    figures = [result.figure for result in results]
    shown = [f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}" for figure in (median(figures), *figures)]
    notes = "; ".join(dict.fromkeys(result.note for result in results))
    return [shown[0], " ".join(shown[1:]), f"{max(result.megabytes for result in results):.0f}", notes]


def main() -> None:
    names = [name for name in vars(Races) if not name.startswith("_")]
    parser, path = argparse.ArgumentParser(description=__doc__), lambda text: Path(text).absolute()
    parser.add_argument("--treebank", type=path, required=True, help="the folder of ptb.train.txt and the other two")
    parser.add_argument("--melodies", type=path, help="a folder of MIDI files")
    parser.add_argument("--faster-rnnlm", type=path, help="the program rnnlm of yandex/faster-rnnlm")
    parser.add_argument("--stack-rnn", type=path, help="the program train_toy of facebookarchive/Stack-RNN")
    parser.add_argument("--idyompy", type=path, help="a checkout of GuiMarion/IDyOMpy")
    parser.add_argument("--idyompy-python", type=path, default=sys.executable, help="a Python with its requirements")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    columns = [f"{side}_{name}" for side in ("our", "peer") for name in ("median", "runs", "peak_MB", "notes")]
    print("work; peer", "unit", "ratio", *columns, sep="\t")
    with tempfile.TemporaryDirectory() as scratch:
        races = Races(options, Path(scratch))
        for race in (race for name in options.only for race in getattr(races, name)()):
            ours, theirs, ratio = [], [], ""
            for _ in range(options.repeats):
                theirs += [race.peer()] if race.peer else []
                ours.append(race.ours())
            if theirs:
                own, other = (median(result.figure for result in results) for results in (ours, theirs))
                ratio = f"{own / other if '/' in race.unit else other / own:.2f}"
            print(race.title, race.unit, ratio, *describe(ours), *describe(theirs), sep="\t", flush=True)


if __name__ == "__main__":
    main()
