"""Choosing a rule for a question: the one that saves the most bits on the latest examples like it.

A rule is judged on its *run*: the examples, from the newest back, that it does not contradict. So old examples from
another subject do no harm, although nothing says where the subject changed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import product

from ritornel.school.learners.fast.bank import Bank
from ritornel.school.learners.fast.corrections import Frame, Reader, rank_readers
from ritornel.school.learners.fast.examples import WORD, Example, shared_start, since_surprise
from ritornel.school.learners.fast.programs import Program, literal, variable
from ritornel.school.learners.fast.synthesis import concatenation

_WINDOW, _ROTE_WINDOW = 40, 600  # examples on which a program and a rote table are judged
_READERS, _READER_MARGIN = 3, 4.0
_REFINEMENTS = 5
# Bits.
_NEW_ANSWER = 20.0  # the most that predicting one answer can save
_CHARACTER = 3.3
_CHANGE = 3.0  # for supposing that the subject changed
_COVERED = 0.3  # for each example that a rule accounts for, even by rote
_FIXED_WORD = 0.7  # for each word of the question that the template accounts for
_EARLIER = 0.3  # the weight of evidence from before the subject seemed to change
_SAME_QUESTION = 8.0  # for a table, when the very question has come before


@dataclass(frozen=True)
class Hypothesis:
    """A program, the bits that it saves, and the frame in which it takes the teacher to give answers."""

    gain: float
    program: Program
    frame: Frame | None
    #: It has foretold two or more answers, and fits every example since the subject changed.
    complete: bool


def hypotheses(bank: Bank, question: Example, examples: list[Example], frames: Set[Frame]) -> Iterator[Hypothesis]:
    """Rules for the bank's template, under each likely reading of the corrections. `examples` are newest first."""
    examples = examples[:_ROTE_WINDOW]
    corrected = [example for example in examples if example.comment and not example.right]
    if not corrected:
        yield from _Evidence(bank, question, examples, {}, {}, 0.0, None).hypotheses()
        return
    seed = corrected[0]
    ranked, rivals = rank_readers(seed, examples, frames)
    # The teacher may have several wordings; the comments that the chosen reader does not fit get their own.
    spare: list[Reader] = []
    unread = [e for e in corrected if e.heard == question.heard][:1]
    unread += [e for e in since_surprise(examples)[:_WINDOW] if e.comment and not e.right] if unread else []
    for example in unread:
        if len(spare) < 3 and all(reader.read(example.comment) is None for reader in (ranked[0][1], *spare)):
            spare.append(rank_readers(example, examples, frames).likely[0][1])
    loose = _read(corrected, spare)
    likely = [(cost, reader) for cost, reader in ranked[:_READERS] if cost <= ranked[0][0] + _READER_MARGIN]
    for cost, reader in dict.fromkeys(likely + rivals):
        read, frame = _read(corrected, [reader]), reader.frame(seed.comment)
        found = list(_Evidence(bank, question, examples, read, loose, cost, frame).hypotheses())
        yield from found
        if any(hypothesis.complete for hypothesis in found):
            return
    # A correction may show only one of many right answers, or be unreadable; the rewards still count.
    if sum(example.right for example in since_surprise(examples)[:_WINDOW]) > 1:
        cost = max(ranked[0][0], 0.0) + _READER_MARGIN
        yield from _Evidence(bank, question, examples, {}, {}, cost, None).concatenations()


def _read(corrected: list[Example], readers: list[Reader]) -> dict[Example, str]:
    found = ((example, reader.read(example.comment)) for reader in reversed(readers) for example in corrected)
    return {example: answer for example, answer in found if answer is not None and answer != example.said}


@dataclass
class _Evidence:
    """Examples with the answers that one reading gives them, which costs `cost` bits and uses `frame`.

    `loose` answers come from other readings: they may fill a table, but refute nothing.
    """

    bank: Bank
    question: Example
    examples: list[Example]
    read: dict[Example, str]
    loose: dict[Example, str]
    cost: float
    frame: Frame | None

    def __post_init__(self) -> None:
        self.window = self.examples[:_WINDOW]
        self.answers = self.read | {example: example.said for example in self.examples if example.right}
        counts = Counter(self.answers[example] for example in self.window if example in self.answers)
        self.bits = {answer: 1 + math.log2((counts.total() + 1) / n) for answer, n in counts.items() if n > 1}
        self.lately = len(since_surprise(self.examples))

    def hypotheses(self) -> Iterator[Hypothesis]:
        yield from self.concatenations()
        yield from self._tables()
        yield from self._dictionaries()

    def _judge(self, program: Program, saved: list[float], run: int, of: int, bonus: float = 0.0) -> Hypothesis:
        """`saved` has the bits for each answer foretold in a run of `run` examples, out of `of`."""
        specificity = min(self.bank.template.specificity, 10)
        whole = run >= min(of, self.lately)
        saved = saved[:_WINDOW]
        covered = (_COVERED + 0.03 * specificity) * min(run, self.lately, _WINDOW)
        extent = covered + _FIXED_WORD * specificity - _CHANGE * (not whole)
        gain = sum(saved) + bonus + extent - program.cost - self.cost
        return Hypothesis(gain, program, self.frame, whole and len(saved) > 1 and sum(saved) > program.cost + 8)

    def _saved(self, answer: str, characters: int, age: int) -> float:
        bits = min(self.bits.get(answer, _NEW_ANSWER), _CHARACTER * max(1, characters))
        return bits if age < self.lately or self.bank.template.specificity > 2 else _EARLIER * bits

    def concatenations(self) -> Iterator[Hypothesis]:
        """Start from the newest answer, and add each example that the program so far gets wrong."""
        scene = self.bank.scene
        cases = [example for example in self.window if example in self.answers][:1]
        while 0 < len(cases) <= _REFINEMENTS:
            program = concatenation(self.bank, [(scene(example), self.answers[example]) for example in cases])
            if program is None:
                return
            fixed = sum(len(part.parameter) for part in program.arguments if part.operation == "text")
            saved, run = [], 0
            for example in self.window:
                output, answer = program.value(scene(example)), self.answers.get(example)
                if output != answer if answer is not None else output == example.said:
                    break
                run += 1
                if output is not None and (answer is not None or (output and output in example.comment)):
                    saved.append(self._saved(output, len(output) - fixed or len(output), run - 1))
            if all(part.operation == "text" for part in program.arguments):
                saved = saved[1:]  # a fixed answer has not predicted the example that it was copied from
            if run:
                yield self._judge(program, saved, run, len(self.window))
            if run == len(self.window) or self.window[run] not in self.answers:
                return
            cases.append(self.window[run])

    def _tables(self) -> Iterator[Hypothesis]:
        """An answer for each value of a key: a secret map if the key is a variable, yes or no if it is a truth."""
        bank = self.bank
        rote = [bank.everything, *(key for key in bank.keys if key.operation == "variable")]
        found = [self._table(key, self.examples, math.inf) for key in rote]
        # Any other key can only pay its way where answers come again, and a truth only where there are two.
        recent = [self.answers[example] for example in self.window[: self.lately][:16] if example in self.answers]
        keys = bank.keys if len(set(recent)) < len(recent) else []
        if keys and len(set(recent[:8])) <= 2:
            keys = [*keys, *bank.truths, *self._tailored_truths()]
        found += [self._table(key, self.window, 2 * len(set(recent)) + 2) for key in keys]
        yield from sorted(filter(None, found), key=lambda hypothesis: -hypothesis.gain)[:3]

    def _tailored_truths(self) -> list[Program]:
        """Truths made to fit one of just two answers: a word or character that always comes with it, or a pair."""
        labelled = [example for example in self.window[: max(self.lately, 12)] if example in self.answers]
        answers = dict.fromkeys(self.answers[example] for example in labelled)
        if len(answers) != 2 or len(labelled) < 6:
            return []
        pairs = []
        for answer in answers:
            needed: dict[tuple[bool, ...], Program] = {}
            given = [self.bank.scene(example) for example in labelled if self.answers[example] == answer]
            spotted = [
                Program("has", 3, items, literal(item))
                for items in self.bank.sequences
                if items.operation != "reversed"
                for item in sorted(set.intersection(*(set(items.value(scene)) for scene in given)))[:4]
            ]
            pairs += spotted
            for truth in sorted([*self.bank.truths, *spotted], key=lambda truth: truth.cost):
                if all(truth.value(scene) for scene in given):
                    needed.setdefault(tuple(truth.value(self.bank.scene(example)) for example in labelled), truth)
            useful = [truth for values, truth in needed.items() if not all(values)][:5]
            pairs += [Program("both", 0, first, second) for n, first in enumerate(useful) for second in useful[:n]]
        return pairs

    def _table(self, key: Program, examples: list[Example], most: float) -> Hypothesis | None:
        """The table on `key`, unless it has no answer to the question, or grows past `most` entries that never help."""
        scene = self.bank.scene
        wanted = key.value(scene(self.question))
        if wanted is None:
            return None
        table: dict[object, str] = {}
        failed: set[tuple[object, str]] = set()
        saved: list[float] = []
        run, asked_before = 0, False
        latest: dict[object, str] = {}
        for example in examples:
            if run == self.lately:
                latest = dict(table)
            entry, answer = key.value(scene(example)), self.answers.get(example)
            if entry is None or len(table) > most + 2 * len(saved):
                break
            if answer is None:
                answer = self.loose.get(example)
                if answer is not None and (entry, answer) not in failed:
                    table.setdefault(entry, answer)
            elif table.get(entry, answer) != answer or (example.right and (entry, answer) in failed):
                break
            elif entry in table:
                saved.append(self._saved(answer, len(answer), run))
                latest = {} if entry in latest else latest
            elif (entry, answer) not in failed:
                table[entry] = answer
            if not example.right:
                failed.add((entry, example.said))
            asked_before |= example.heard == self.question.heard
            run += 1
        if wanted not in table:
            return None
        if wanted in latest:  # nothing from before the surprise has recurred, so it belongs to another subject
            table = latest
        program = Program("looked_up", 2, key, parameter={str(entry): answer for entry, answer in table.items()})
        return self._judge(program, saved, run, len(examples), _SAME_QUESTION * asked_before)

    def _dictionaries(self) -> Iterator[Hypothesis]:
        """A secret map applied to each word or letter in turn."""
        labelled = [example for example in self.examples[: 4 * _WINDOW] if example in self.answers]
        if len(labelled) < 2:
            return
        backwards = [self.answers[example][::-1] for example in labelled[:4]]
        shared = backwards[0][: shared_start(backwards)][::-1]
        shared = shared[max((word.end() for word in WORD.finditer(shared)), default=0) :]
        for items in self.bank.sequences:
            for separator, ending in product(("", " ", ", "), dict.fromkeys((shared, ""))):
                table: dict[str, str] = {}
                saved, run = [], 0
                for example in labelled:
                    answer, source = self.answers[example], items.value(self.bank.scene(example))
                    body = answer.removesuffix(ending)
                    target = body.split(separator) if separator else list(body)
                    if not source or len(source) != len(target) or body + ending != answer:
                        break
                    grown = dict(zip(source, target, strict=True)) | table
                    if any(grown[one] != other for one, other in zip(source, target, strict=True)):
                        break
                    if foretold := len(source) - (len(grown) - len(table)):
                        saved.append(min(_NEW_ANSWER, _CHARACTER * foretold))
                    table, run = grown, run + 1
                if run > 1 and any(len(items.value(self.bank.scene(example))) > 1 for example in labelled[:run]):
                    each = Program("each", 6, items, parameter=Program("looked_up", 0, variable(), parameter=table))
                    joined = Program("joined", 0, each, parameter=separator)
                    program = Program("concatenated", 0, joined, literal(ending))
                    yield self._judge(program, saved, run, len(labelled))
