"""What one reading of the corrections says the answers were, and how many bits a rule would save on them.

A rule is judged on its *run*: the examples, from the newest back, that it does not contradict. So old examples from
another subject do no harm, although nothing says where the subject changed.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ritornel.rules.programs.deduction import Goal
from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Program
from ritornel.rules.programs.operators import Skill
from ritornel.school.learners.fast.examples import Example, since_surprise
from ritornel.school.learners.fast.readers import Frame
from ritornel.school.learners.fast.scenes import bank_for
from ritornel.school.learners.fast.templates import Template

WINDOW = 40  # examples on which a program is judged
ROTE_WINDOW = 600  # and a table, whose entries may each come seldom
ROWS = 8  # examples that a search reads
TRIES = 600  # programs that a quick search looks at
SLACK = 10  # what a program may cost beyond what it explains
MISTAKES_A_STEP = 6  # a search looks at TRIES more for every so many mistakes

_WORK_A_TRY = 800  # in all the parts of a thorough search
_PLAIN_WORK = 3  # times as much for a plain one, which reads more examples
_THOROUGH_AFTER = 2, 3, 4, 6, 8, 11, 15, 20  # mistakes in a subject; ever more seldom, as it takes long
_WEARY_AFTER = 12  # mistakes, after which only the likeliest template is searched for programs
_NEAR_EXAMPLES = 3  # the latest, in which a near miss counts
_NEAR_LENGTH = 3  # a reply longer than this is not in a correction by chance

# Bits.
_NEW_ANSWER = 20.0  # the most that foretelling one answer can save
_CHARACTER = 3.3  # of an answer: one of about ten
_CHANGE = 3.0  # for supposing that the subject changed
_COVERED = 0.3  # for each example that a rule accounts for, even by rote
_COVERED_WORD = 0.03  # more, for each fixed word of that example
_FIXED_WORD = 0.7  # for each word of the question that the template accounts for
_MOST_FIXED_WORDS = 10  # that count, or a long question would outweigh its answer
_CONVINCING = 8  # saved beyond its cost, after which no other rule is looked for

_EARLIER = 0.3  # the weight of evidence from before the subject seemed to change,
_TELLING_WORDS = 2  # unless the template has more fixed words than this, which name the subject


@dataclass(frozen=True)
class Hypothesis:
    """A program, the bits that it saves, and the frame in which it takes the teacher to give answers."""

    gain: float
    program: Program
    frame: Frame | None
    #: It has foretold two or more answers, and fits every example since the subject changed.
    complete: bool


@dataclass
class SharedSearch:
    """The search for programs over a question and the examples before it, which all readings share."""

    template: Template
    question: Example
    examples: list[Example]  # newest first
    skills: list[Skill]
    likeliest: bool  # of the templates
    _banks: dict[int, Bank] = field(default_factory=dict)

    def bank(self, rows: int, tries: int) -> Bank:
        """Over the question and so many of the latest examples."""
        rows = min(rows, len(self.examples))
        if rows not in self._banks:
            self._banks[rows] = bank_for(self.template, [self.question, *self.examples[:rows]], self.skills)
        bank = self._banks[rows]
        bank.grow(tries * bank.weight)
        return bank

    def concatenation(self, answers: Mapping[Example, str]) -> Program | None:
        """A quick search, without the loops and conditions that take long and can be made to fit anything."""
        bank = self.bank(ROWS, TRIES)
        goal = Goal(bank, "t", self._column(answers, ROWS), TRIES * bank.weight, math.inf)
        return goal.straight(goal.rows)

    def thorough(
        self, kind: str, targets: Mapping[Example, object], rows: int, tries: int, bound: float, plain: bool = False
    ) -> Program | None:
        """The cheapest program under `bound`. A `plain` one has only concatenations, tables and cases."""
        bank = self.bank(rows, tries)
        goal = Goal(bank, kind, self._column(targets, rows), tries * bank.weight, bound, plain)
        bank.meter.most = bank.meter.spent + _WORK_A_TRY * tries * (_PLAIN_WORK if plain else 1)
        del self._banks[min(rows, len(self.examples))]  # its meter will be spent
        return goal.solve()

    def _column(self, targets: Mapping[Example, object], rows: int) -> tuple[object, ...]:
        """The question comes first, and has no target."""
        return (None, *(targets.get(example) for example in self.examples[:rows]))


@dataclass(frozen=True)
class Reading:
    """A way to read the corrections.

    Attributes:
        cost: How unlikely it is, in bits.
        answers: What it finds in the comments on mistakes.
        loose: What other readings find. That may fill a table, but refutes nothing.
        frame: What it takes the teacher to say round an answer.
        likeliest: Of the readings.
    """

    cost: float = 0.0
    answers: dict[Example, str] = field(default_factory=dict)
    loose: dict[Example, str] = field(default_factory=dict)
    frame: Frame | None = None
    likeliest: bool = False


class Evidence:
    """The examples of a search, with the answers that a reading and the rewards give them."""

    def __init__(self, search: SharedSearch, reading: Reading) -> None:
        self.search = search
        self.reading = reading
        self.examples = search.examples[:ROTE_WINDOW]
        self.window = self.examples[:WINDOW]
        self.answers = reading.answers | {example: example.said for example in self.examples if example.right}
        self.subject_length = len(since_surprise(self.examples))
        self.subject = self.window[: self.subject_length]
        #: The answers that are known since the subject changed, newest first.
        self.recent = {example: self.answers[example] for example in self.subject if example in self.answers}
        self.mistakes = sum(not example.right for example in self.recent)
        self.likeliest = reading.likeliest and search.likeliest
        self.weary = self.mistakes > _WEARY_AFTER and not search.likeliest

        # An answer that recurs can be guessed from its frequency, so foretelling it saves less.
        counts = Counter(self.answers[example] for example in self.window if example in self.answers)
        self._bits_to_guess = {
            answer: 1 + math.log2((counts.total() + 1) / count) for answer, count in counts.items() if count > 1
        }

    @property
    def thorough_tries(self) -> int:
        """How many programs a thorough search may look at now; 0 if none is due."""
        # A search that has come near may only lack a word of its dictionary, or the right reading.
        came_near = any(
            example.right or (len(example.said) > _NEAR_LENGTH and example.said in example.comment)
            for example in self.subject[:_NEAR_EXAMPLES]
        )
        is_due = self.mistakes in _THOROUGH_AFTER or (came_near and self.mistakes < max(_THOROUGH_AFTER))
        if not (self.likeliest and is_due):
            return 0
        return TRIES * (1 + self.mistakes // MISTAKES_A_STEP)

    def bits_saved(self, answer: str, characters: int, age: int) -> float:
        """By foretelling so many characters of the answer to an example, of which the newest has the age 0."""
        bits = min(self._bits_to_guess.get(answer, _NEW_ANSWER), _CHARACTER * max(1, characters))
        if age < self.subject_length or self.search.template.specificity > _TELLING_WORDS:
            return bits
        return _EARLIER * bits

    def judge(self, program: Program, saved: list[float], run: int, tried: int, bonus: float = 0.0) -> Hypothesis:
        """`saved` has the bits for each answer foretold in a run of `run` examples, out of those `tried`."""
        saved = saved[:WINDOW]
        fixed_words = min(self.search.template.specificity, _MOST_FIXED_WORDS)
        covered = min(run, self.subject_length, WINDOW)
        extent = (_COVERED + _COVERED_WORD * fixed_words) * covered + _FIXED_WORD * fixed_words
        fits_the_subject = run >= min(tried, self.subject_length)
        if not fits_the_subject:
            extent -= _CHANGE
        gain = sum(saved) + bonus + extent - program.cost - self.reading.cost
        complete = fits_the_subject and len(saved) > 1 and sum(saved) > program.cost + _CONVINCING
        return Hypothesis(gain, program, self.reading.frame, complete)
