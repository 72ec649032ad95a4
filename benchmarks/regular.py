"""Regular languages and Mealy machines, recovered from samples of known ones.

python benchmarks/regular.py classic
python benchmarks/regular.py subregular subregular.jsonl
python benchmarks/regular.py planted
python benchmarks/regular.py mealy DotModels --traces 500

The first runs plain `train`, and the next two the choice among automata alone. Every third automaton of the last three
was set aside while the learners were developed, and is marked.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ritornel
from ritornel.api.parts import members
from ritornel.core.corpus import Corpus
from ritornel.core.family import Structure
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.rules.automaton.law import unfolded
from ritornel.rules.automaton.minimal import minimised
from ritornel.rules.automaton.tables import START, Acceptor, Lines
from ritornel.rules.chooser import find_rule
from ritornel.rules.evidence import mistakes
from ritornel.rules.mealy.learning import learn
from ritornel.rules.mealy.machine import Machine, Trace, Transition, transduce

Line = list[int]  # of columns

# Each state has its arcs, as a symbol and a target, and `$` if it is final.
CLASSIC = {
    "Tomita 1": "10 $",
    "Tomita 2": "11 $, 00",
    "Tomita 3": "00 11 $, 02 10 $, 03, 02 11 $",
    "Tomita 4": "01 10 $, 02 10 $, 10 $",
    "Tomita 5": "01 12 $, 00 13, 03 10, 02 11",
    "Tomita 6": "01 12 $, 02 10, 00 11",
    "Tomita 7": "00 11 $, 02 11 $, 02 13 $, 13 $",
    "Reber": "B1, T2 P3, S2 X4, T3 V5, X3 S6, P4 V6, E7, $",
    "embedded Reber": "B1, T2 P9, B3, T4 P5, S4 X6, T5 V7, X5 S8, P6 V8, E16, "
    "B10, T11 P12, S11 X13, T12 V14, X12 S15, P13 V15, E17, T18, P18, E19, $",
}
CLASSIC_DRAWS = [("uniform", 0, 15), ("uniform", 1, 30), ("walk", 1, 20)]  # seeds take turns; with the lengths
CONDITIONS = ["valid", "damaged", "labelled", "flipped"]
WRONG_OUTPUTS = 0.02


class Language(NamedTuple):
    vocabulary: Vocabulary
    acceptor: Acceptor

    @classmethod
    def of(cls, arcs: list[dict], symbols: list[str]) -> "Language":
        return cls(Vocabulary(symbols, False, True), Acceptor.of(arcs, symbols))

    def complement(self) -> "Language":
        return self._replace(acceptor=self.acceptor.complement())

    def verdict(self, rule: Rule) -> str:
        """Whether the rule is one law, of just this language. An automaton law is always minimal."""
        kinds = " and ".join(law.kind for law in rule.laws) or "no rule"
        found = unfolded(rule.laws[0], self.vocabulary, ends=True) if kinds in ("automaton", "pattern") else None
        if found is None:
            return f"WRONG ({kinds})"
        if found.arcs != self.acceptor.arcs(self.vocabulary):
            return f"WRONG ({kinds} with {len(found.arcs)} states)"
        return "exact" if kinds == "automaton" else "exact as a pattern"

    def corpus(self, lines: Sequence[Line], labels: list[str] | None = None) -> Corpus:
        rows = [[*(column + 1 for column in line), END] for line in lines]
        offsets = np.cumsum([0, *map(len, rows)])
        return Corpus(self.vocabulary, np.concatenate(rows, dtype=np.int32), offsets, labels=labels)

    def drawn(self, count: int, how: str, shortest: int, longest: int, rng: np.random.Generator) -> list[Line]:
        """Each has a random length, and is `uniform` among such strings, or a `walk` that can end there."""
        table, is_final = self.acceptor
        chances = [is_final.astype(float)]
        for _ in range(longest):
            chances.append(chances[-1][table].mean(1))
        weights = np.array(chances) if how == "uniform" else np.sign(chances)
        lengths = rng.choice(shortest + np.flatnonzero(weights[shortest:, START]), count)
        states = np.full(count, START)
        columns = []
        for done in range(longest):
            totals = weights[(lengths - done - 1).clip(0)[:, None], table[states]].cumsum(1)
            columns.append((totals < rng.random((count, 1)) * totals[:, -1:]).sum(1))
            states = table[states, columns[-1]]
        return [line[:length] for line, length in zip(np.transpose(columns).tolist(), lengths, strict=True)]

    def broken(self, lines: Sequence[Line], count: int, rng: np.random.Generator) -> list[Line]:
        """Invalid lines, each a valid one with a symbol put in, left out or replaced."""
        edited = []
        for index in rng.integers(len(lines), size=50 * count):
            line = list(lines[index])
            place = rng.integers(len(line) + 1)
            line[place : place + rng.integers(2)] = rng.integers(len(self.vocabulary) - 1, size=rng.integers(2))
            edited.append(line)
        is_valid = self.acceptor.accepts(Lines(self.corpus(edited)))
        return [edited[index] for index in np.flatnonzero(~is_valid)[:count]]


def rule_for(corpus: Corpus, seed: int, kinds: Iterable[str] = ("automaton",)) -> Rule:
    return find_rule(Job(Structure(labelled=corpus.labels is not None), {}, corpus, seed=seed), kinds=kinds)


def classic(given: argparse.Namespace) -> None:
    for name, text in CLASSIC.items():
        states = [own.split() for own in text.split(",")]
        arcs = [{END if arc == "$" else arc[0]: int(arc[1:] or 0) for arc in own} for own in states]
        language = Language.of(arcs, list("BTPSXVE" if "Reber" in name else "01"))
        for seed in given.seeds if name in (given.only or CLASSIC) else ():
            rng = np.random.default_rng(seed)
            valid = language.drawn(200, *CLASSIC_DRAWS[seed % len(CLASSIC_DRAWS)], rng)
            invalid = language.broken(valid, 100, rng)
            conditions = {
                "valid": (valid, None),
                "damaged": (valid[:180] + invalid[:20], None),
                "labelled": (valid[:100] + invalid, ["1"] * 100 + ["0"] * 100),
                "flipped": (valid[:100] + invalid, ["0"] * 10 + ["1"] * 100 + ["0"] * 90),
            }
            print(f"{name:15} seed {seed}", end="")
            for condition in given.conditions:
                started = time.process_time()
                verdict = language.verdict(trained_rule(language, *conditions[condition], seed))
                print(f"  {condition}: {verdict} {time.process_time() - started:.1f} s", end="", flush=True)
            print()


def trained_rule(language: Language, lines: Sequence[Line], labels: list[str] | None, seed: int) -> Rule:
    """That of plain `train`, on a file whose lines have no spaces."""
    texts = ["".join(language.vocabulary.symbols[column + 1] for column in line) for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("strings.tsv" if labels else "strings.txt")
        rows = map("\t".join, zip(["text", *texts], ["label", *labels], strict=True)) if labels else texts
        path.write_text("".join(f"{row}\n" for row in rows))
        model = ritornel.train(path, seed=seed, **({"text": "text", "label": "label"} if labels else {}))
    return members(model)[0].predictor.rule or Rule([])


def subregular(given: argparse.Namespace) -> None:
    for index, task in enumerate(map(json.loads, given.path.read_text().splitlines())):
        states = {state for source, _, target in task["moves"] for state in (source, target)}
        numbers = {state: n for n, state in enumerate(sorted(states, key=lambda state: state != task["start"]))}
        arcs = [{END: 0} if state in task["accepting"] else {} for state in numbers]
        for source, symbol, target in task["moves"]:
            arcs[numbers[source]][symbol] = numbers[target]
        language = Language.of(arcs, sorted({symbol for _, symbol, _ in task["moves"]}))
        from_labels(language, task["name"], index, given)


def from_labels(language: Language, name: str, index: int, given: argparse.Namespace) -> None:
    def sample(each: int, shortest: int, longest: int, rng: np.random.Generator) -> Corpus:
        lines = [own.drawn(each, given.draw, shortest, longest, rng) for own in (language, language.complement())]
        return language.corpus(lines[0] + lines[1], ["1"] * each + ["0"] * each)

    for seed in given.seeds if not given.only or name in given.only else ():
        rng = np.random.default_rng([seed, index])
        started = time.process_time()
        rule = rule_for(sample(500, 10, 29, rng), seed)
        seconds = time.process_time() - started
        right = 1 - mistakes(rule, sample(1000, 31, 50, rng)).mean() if rule.laws else 0.5
        print(f"{name:18} {aside(index):5} seed {seed} {right:7.2%} {seconds:5.1f} s", flush=True)


def random_language(index: int, arc_share: float) -> Language:
    """A minimal automaton with 4 to 10 states over 3 to 8 symbols, which has lines of every length from 10 on."""
    rng = np.random.default_rng(index)
    while True:
        states, width = rng.integers(4, 11), rng.integers(3, 9)
        table = np.where(rng.random((states, width)) < arc_share, rng.integers(states, size=(states, width)), -1)
        arcs = [{"abcdefgh"[column]: int(to) for column, to in enumerate(row) if to >= 0} for row in table]
        arcs = minimised([own | ({END: 0} if rng.random() < 0.5 else {}) for own in arcs])
        if len(arcs) == states and all(len(own.keys() - {END}) > 1 for own in arcs):
            return Language.of(arcs, list("abcdefgh"[:width]))


def planted(given: argparse.Namespace) -> None:
    """Random automata: from 500 valid strings where many arcs are missing, and from labels where few are."""
    for index in range(given.languages):
        if "valid" in given.conditions:
            language = random_language(index, arc_share=0.6)
            for seed in given.seeds:
                lines = language.drawn(500, "walk", 1, 25, np.random.default_rng(seed))
                started = time.process_time()
                verdict = language.verdict(rule_for(language.corpus(lines), seed))
                print(f"valid {index:<12} {aside(index):5} seed {seed} {verdict} {time.process_time() - started:.1f} s")
        if "labelled" in given.conditions:
            from_labels(random_language(index, arc_share=0.95), f"labelled {index}", index, given)


def mealy(given: argparse.Namespace) -> None:
    from aalpy.utils import load_automaton_from_file

    paths = sorted(path for folder in ("Bluetooth", "MQTT", "TLS") for path in (given.path / folder).glob("*.dot"))
    # Left out: stochastic models, two copies, and one that AALpy's own loader cannot read.
    paths = [path for path in paths if not any(word in path.name for word in ("stochastic", "bluetooth_", "JSSE"))]
    print("per cent of new traces that are wholly right: RPNI, ours, and ours after wrong outputs")
    for index, path in enumerate(paths):
        model = load_automaton_from_file(path, "mealy")
        for seed in given.seeds:
            rng = random.Random(seed)
            training = traces_of(model, given.traces, rng)
            tests = traces_of(model, 1000, rng)
            started = time.process_time()
            ours = [learn(own) for own in (training, with_wrong_outputs(training, rng))]
            seconds = (time.process_time() - started) / len(ours)
            machines = [by_rpni(training), *(own.machine if own else () for own in ours)]
            scores = [np.mean([transduce(inputs, own) == outputs for inputs, outputs in tests]) for own in machines]
            print(f"{path.stem[:24]:24} {aside(index):5} seed {seed}", *(f"{own:6.1%}" for own in scores), end="")
            print(f"  {ours[0] and ours[0].wrong} clean outputs taken for wrong  {seconds:.1f} s", flush=True)


def traces_of(model: object, count: int, rng: random.Random) -> list[Trace]:
    inputs = (tuple(rng.choices(model.get_input_alphabet(), k=rng.randint(5, 20))) for _ in range(count))
    return [Trace(own, tuple(model.execute_sequence(model.initial_state, own))) for own in inputs]


def with_wrong_outputs(traces: list[Trace], rng: random.Random) -> list[Trace]:
    alphabet = sorted({output for trace in traces for output in trace.outputs})

    def observed(output: str) -> str:
        return rng.choice([own for own in alphabet if own != output]) if rng.random() < WRONG_OUTPUTS else output

    return [trace._replace(outputs=tuple(map(observed, trace.outputs))) for trace in traces]


def by_rpni(traces: list[Trace]) -> Machine:
    from aalpy.learning_algs import run_RPNI

    data = [(inputs[: step + 1], output) for inputs, outputs in traces for step, output in enumerate(outputs)]
    model = run_RPNI(data, "mealy", print_info=False)
    numbers = {state: n for n, state in enumerate(sorted(model.states, key=lambda own: own is not model.initial_state))}
    return tuple(
        Transition(numbers[state], item, state.output_fun[item], numbers[target])
        for state in model.states
        for item, target in state.transitions.items()
    )


def aside(index: int) -> str:
    return "aside" if index % 3 == 2 else ""


def main() -> None:
    suites = {"classic": classic, "subregular": subregular, "planted": planted, "mealy": mealy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--seeds", nargs="+", type=int, default=[7])
    parser.add_argument("--only", nargs="+", help="languages, by name")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--languages", type=int, default=18, help="how many are planted")
    parser.add_argument("--draw", choices=["uniform", "walk"], default="uniform")
    parser.add_argument("--traces", type=int, default=500)
    given = parser.parse_args()
    suites[given.suite](given)


if __name__ == "__main__":
    main()
