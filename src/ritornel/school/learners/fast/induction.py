"""Choosing a rule for a question: the one that saves the most bits on the latest examples like it.

A rule is judged on its *run*: the examples, from the newest back, that it does not contradict. So old examples from
another subject do no harm, although nothing says where the subject changed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from itertools import islice

from ritornel.rules.programs.concatenation import concat
from ritornel.rules.programs.deduction import Goal
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, constant, spelling_cost
from ritornel.rules.programs.operators import Skill
from ritornel.school.learners.fast.corrections import Frame, Reader, rank_readers
from ritornel.school.learners.fast.examples import Example, since_surprise
from ritornel.school.learners.fast.rules import looked_up
from ritornel.school.learners.fast.scenes import bank_for, values, variable
from ritornel.school.learners.fast.templates import Template

_WINDOW, _ROTE_WINDOW = 40, 600  # examples on which a program and a rote table are judged
_READERS, _READER_MARGIN = 3, 4.0
_REFINEMENTS = 4
_TRIES, _ROWS = 600, 8  # programs that a search looks at, and examples that it reads
_MOST_WORK = 800  # for each of those tries, in all the parts of a search
_DEAREST = 14  # a concatenation that costs more, beside its fixed text, is likely to fit by chance
_THOROUGH = 2, 3, 4, 6, 8, 11, 15, 20  # mistakes in a subject, after which it searches further than that
# Bits.
_NEW_ANSWER = 20.0  # the most that predicting one answer can save
_CHARACTER = 3.3
_SLACK = 10  # what a program may cost beyond what it explains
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


@dataclass
class Search:
    """The program family's search over a question and the examples before it, which all readings share."""

    template: Template
    question: Example
    examples: list[Example]  # newest first
    skills: list[Skill]
    likeliest: bool  # of the templates
    banks: dict[int, Bank] = field(default_factory=dict)

    def bank(self, rows: int, tries: int = _TRIES) -> Bank:
        """Over the question and so many of the latest examples."""
        if (rows := min(rows, len(self.examples))) not in self.banks:
            self.banks[rows] = bank_for(self.template, [self.question, *self.examples[:rows]], self.skills)
        self.banks[rows].grow(tries * self.banks[rows].weight)
        return self.banks[rows]

    def solve(
        self, kind: str, targets: Mapping[Example, object], rows: int, tries: int, bound: float = 0, plain: bool = False
    ) -> Program | None:
        """With no `bound`, only a concatenation. Loops and conditions take long, and can be made to fit anything."""
        bank, column = self.bank(rows, tries), (None, *map(targets.get, self.examples[:rows]))
        goal = Goal(bank, kind, column, tries * bank.weight, bound or math.inf, plain)
        if not bound:
            return goal.straight(goal.rows)
        bank.meter.most = bank.meter.spent + _MOST_WORK * tries * (1 + 2 * plain)
        self.banks.pop(min(rows, len(self.examples)))  # its meter is spent
        return goal.solve()


def hypotheses(search: Search, frames: Set[Frame]) -> Iterator[Hypothesis]:
    """Rules for the search's template, under each likely reading of the corrections."""
    question, examples = search.question, search.examples[:_ROTE_WINDOW]
    corrected = [example for example in examples if example.comment and not example.right]
    if not corrected:
        yield from _Evidence(search, {}, {}, 0.0, None).hypotheses()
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
        found = list(_Evidence(search, read, loose, cost, frame, reader == ranked[0][1]).hypotheses())
        yield from found
        if any(hypothesis.complete for hypothesis in found):
            return
    # A correction may show only one of many right answers, or be unreadable; the rewards still count.
    if sum(example.right for example in since_surprise(examples)[:_WINDOW]) > 1:
        cost = max(ranked[0][0], 0.0) + _READER_MARGIN
        yield from _Evidence(search, {}, {}, cost, None).programs()


def _read(corrected: list[Example], readers: list[Reader]) -> dict[Example, str]:
    found = ((example, reader.read(example.comment)) for reader in reversed(readers) for example in corrected)
    return {example: answer for example, answer in found if answer is not None and answer != example.said}


@dataclass
class _Evidence:
    """Examples with the answers that one reading gives them, which costs `cost` bits and uses `frame`.

    `loose` answers come from other readings: they may fill a table, but refute nothing.
    """

    search: Search
    read: dict[Example, str]
    loose: dict[Example, str]
    cost: float
    frame: Frame | None
    likeliest: bool = False  # of the readings

    def __post_init__(self) -> None:
        self.question, self.examples = self.search.question, self.search.examples[:_ROTE_WINDOW]
        self.window = self.examples[:_WINDOW]
        self.answers = self.read | {example: example.said for example in self.examples if example.right}
        counts = Counter(self.answers[example] for example in self.window if example in self.answers)
        self.bits = {answer: 1 + math.log2((counts.total() + 1) / n) for answer, n in counts.items() if n > 1}
        self.lately = len(since_surprise(self.examples))
        self.recent = {e: self.answers[e] for e in self.window[: self.lately] if e in self.answers}
        mistakes = self.mistakes = sum(not example.right for example in self.recent)
        self.likeliest &= self.search.likeliest
        self.weary = mistakes > _ROWS + 4 and not self.search.likeliest
        # A search that has come near may only lack a word of its dictionary, or the right reading.
        near = any(e.right or (len(e.said) > 3 and e.said in e.comment) for e in self.window[: self.lately][:3])
        due = mistakes in _THOROUGH or (near and mistakes < max(_THOROUGH))
        self.tries = _TRIES * (1 + mistakes // 6) * (self.likeliest and due)

    def hypotheses(self) -> Iterator[Hypothesis]:
        yield from self.programs()
        yield from self._tables()

    def _judge(self, program: Program, saved: list[float], run: int, of: int, bonus: float = 0.0) -> Hypothesis:
        """`saved` has the bits for each answer foretold in a run of `run` examples, out of `of`."""
        specificity = min(self.search.template.specificity, 10)
        whole = run >= min(of, self.lately)
        saved = saved[:_WINDOW]
        covered = (_COVERED + 0.03 * specificity) * min(run, self.lately, _WINDOW)
        extent = covered + _FIXED_WORD * specificity - _CHANGE * (not whole)
        gain = sum(saved) + bonus + extent - program.cost - self.cost
        return Hypothesis(gain, program, self.frame, whole and len(saved) > 1 and sum(saved) > program.cost + 8)

    def _saved(self, answer: str, characters: int, age: int) -> float:
        bits = min(self.bits.get(answer, _NEW_ANSWER), _CHARACTER * max(1, characters))
        return bits if age < self.lately or self.search.template.specificity > 2 else _EARLIER * bits

    def programs(self) -> Iterator[Hypothesis]:
        """Start from the newest answer, and add each example that the program so far gets wrong."""
        cases = [example for example in self.window[:_ROWS] if example in self.answers][:1]
        while 0 < len(cases) <= _REFINEMENTS and not self.weary:
            if not (program := self.search.solve("t", {case: self.answers[case] for case in cases}, _ROWS, _TRIES)):
                break
            hypothesis, run = self._tried(program)
            yield from [hypothesis] * bool(run)
            if run >= min(len(self.window), _ROWS) or self.window[run] not in self.answers:
                if hypothesis.complete:
                    return
                break
            cases.append(self.window[run])
        rows = min(self.lately, _ROWS * (3 if sum(e.right for e in self.recent) > _ROWS else 1))
        known = {example: self.answers[example] for example in self.window[:rows] if example in self.recent}
        if self.tries and len(answers := set(known.values())) > 1 + (len(known) > 3):  # two answers are for a table
            bound = _SLACK + 0.55 * sum(map(spelling_cost, answers))
            if program := self.search.solve("t", known, rows, self.tries, bound):
                yield self._tried(program)[0]
        # Cases and tables need many examples. Without loops, a search can afford to read them all.
        if self.likeliest and self.mistakes > _ROWS and len(answers := set(self.recent.values())) > _ROWS:
            bound, rows = _SLACK + 0.4 * sum(map(spelling_cost, answers)), min(self.lately, _WINDOW)
            if program := self.search.solve("t", self.recent, rows, 3 * _TRIES, bound, plain=True):
                yield self._tried(program)[0]

    def _tried(self, program: Program) -> tuple[Hypothesis, int]:
        """With the length of its run."""
        fixed = [part for part in program.parts() if part.operation == "constant" and isinstance(part.parameter, str)]
        unused = {part.parameter for part in fixed}
        saved, run, spelled = [], 0, sum(map(len, unused))
        for example, output in zip(self.window, values(program, self.search.template, self.window), strict=True):
            answer = self.answers.get(example)
            if output != answer if answer is not None else output == example.said:
                break
            run += 1
            if output in unused:  # a fixed answer has not predicted the example that it was copied from
                unused.remove(output)
            elif output is not None and (answer is not None or (output and output in example.comment)):
                saved.append(self._saved(output, len(output) - spelled or len(output), run - 1))
        # Fixed words are cheap, since they earn nothing. Branches and tables are dear: they can fit anything.
        cost = program.cost - sum(0.85 * part.cost for part in fixed)
        free = any(part.operation in ("if", "table") for part in program.parts())
        cost = cost * (1 + free) + 2 * max(0, cost - _DEAREST) * (not free)
        found = self._judge(replace(program, cost=cost), saved, run, len(self.window))
        return replace(found, complete=found.complete and (run >= _ROWS or not free)), run

    def _tables(self) -> Iterator[Hypothesis]:
        """An answer for each value of a key: a secret map if the key is a variable, yes or no if it is a truth."""
        template = self.search.template
        slots = [variable(slot) for slot in range(len(template.kinds))]
        parts = [part for slot in slots for part in (constant("\t"), slot)][1:] or [constant("")]
        rote = [replace(concat(parts), cost=1 + len(slots))] * (len(slots) != 1) + slots[:8]
        found = [self._table(key, values(key, template, [self.question, *self.examples]), math.inf) for key in rote]
        # Any other key can only pay its way where answers come again, and a truth only where there are two.
        answers, rows = dict.fromkeys(islice(self.recent.values(), 16)), min(_WINDOW, self.lately + 4)
        keys = []
        if slots and len(answers) < min(16, len(self.recent)):
            tries = _TRIES * min(4, 1 + len(self.recent) // 6) if self.likeliest else _TRIES // (6 if self.weary else 2)
            bank, kinds = self.search.bank(rows, tries), ["n", "t", "[n", *["b"] * (len(answers) <= 2)]
            keys += [key for kind in kinds for key in bank.cheapest(kind, tries * bank.weight / 2)]
            truths = {e: said == next(iter(answers)) for e, said in self.recent.items() if said in answers}
            tries, bound = self.tries * (len(answers) == 2), _SLACK + len(truths)
            if tries and (test := self.search.solve("b", truths, rows, tries, bound)):
                keys.append((values(test, template, [self.question, *self.window]), test))
        found += [self._table(key, column, 2 * len(answers) + 2) for column, key in keys]
        yield from sorted(filter(None, found), key=lambda hypothesis: -hypothesis.gain)[:3]

    def _table(self, key: Program, column: Column, most: float) -> Hypothesis | None:
        """The table on `key`, unless it has no answer to the question, or grows past `most` entries that never help.

        `column` has the key's value for the question, and then for the examples.
        """
        wanted, *entries = column
        if wanted is None:
            return None
        table: dict[object, str] = {}
        failed: set[tuple[object, str]] = set()
        saved: list[float] = []
        run, asked_before = 0, False
        latest: dict[object, str] = {}
        for example, entry in zip(self.examples, entries, strict=False):
            if run == self.lately:
                latest = dict(table)
            answer = self.answers.get(example)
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
        # Among so many keys, one will seem to foretell an answer or two.
        bonus = _SAME_QUESTION * asked_before - (len(table) + key.cost) * (most < math.inf)
        return self._judge(looked_up(key, table), saved, run, len(entries), bonus)
