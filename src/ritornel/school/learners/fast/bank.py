"""Enumerating the expressions that a rule for one template may be built from, including the rules learned so far."""

from collections import Counter
from functools import lru_cache
from itertools import combinations, permutations, product

from ritornel.school.learners.fast.examples import WORD, Example
from ritornel.school.learners.fast.programs import Program, Scene, literal, variable
from ritornel.school.learners.fast.rules import Rule
from ritornel.school.learners.fast.templates import DIGITS, LETTERS, NOTHING, SEVERAL, Template, View

_MOST_VARIABLES = 8
_MOST_PAIRED = 6
_MOST_TABLES = 5
_MOST_ROUTINES = 24

#: Learned programs of one variable.
_Skills = tuple[Program, ...]

_IT = variable()
_ITS_LETTERS = Program("letters", 0, _IT)
_UPPER = Program("upper", 0, _IT)
#: What may be done to each word of a list, beside the learned skills.
_WORD_OPERATIONS = (
    Program("backwards", 0, _IT),
    Program("capitalised", 0, _IT),
    Program("length", 0, _IT),
    Program("item", 0, _ITS_LETTERS, parameter=0),
    Program("item", 0, _ITS_LETTERS, parameter=-1),
)
_REARRANGEMENTS = (
    ("reversed", 2, None),
    ("sorted", 3, None),
    ("distinct", 3, None),
    ("squeezed", 4, None),
    ("doubled", 3, None),
    ("rotated", 4, 1),
    ("rotated", 4, -1),
    *(("sliced", 3, bounds) for bounds in ((1, None), (None, -1))),
    *(("sliced", 4, bounds) for bounds in ((1, -1), (None, 2), (None, 3), (-2, None), (-3, None), (2, None))),
    *(("sliced", 4, bounds) for bounds in ((None, -2), (0, None, 2), (1, None, 2))),
)


def bank_for(view: View, question: Example, rules: list[Rule]) -> "Bank":
    """The expressions for one view of a question, with what the established `rules` have to lend."""
    tables, routines = _skills(tuple(rule for rule in rules if rule.established))
    wording = _connectives(view.template, [question, *view.examples])
    return _cached_bank(view.template, wording, _relevant(tables, view.template.fillers(question.heard)), routines)


@lru_cache(maxsize=1)
def _skills(rules: tuple[Rule, ...]) -> tuple[_Skills, _Skills]:
    """The rules' tables, and the latest of their other skills."""
    skills = [skill for rule in rules for skill in rule.skills()]
    routines = {str(skill): skill for skill in skills if not skill.is_table}
    return tuple(skill for skill in skills if skill.is_table), tuple(routines.values())[-_MOST_ROUTINES:]


def _connectives(template: Template, examples: list[Example]) -> tuple[str, ...]:
    """Words inside the variables that are part of the wording all the same, such as those between a list's items."""
    filled = {example.heard: " ".join(template.fillers(example.heard)) for example in examples[:12]}
    counts = Counter(word for text in filled.values() for word in set(WORD.findall(text)))
    common = max(3, 0.45 * len(filled))
    return tuple(sorted(word for word, count in counts.items() if count >= common or word in template.tokens))


def _relevant(tables: _Skills, fillers: list[str]) -> _Skills:
    """The tables that know something of the question's variables, or of what other tables make of them."""
    cues = {*fillers, *WORD.findall(" ".join(fillers))}
    cues |= {table.parameter[cue] for table in tables for cue in cues if cue in table.parameter}
    return tuple(table for table in tables if not cues.isdisjoint(table.parameter))[-_MOST_TABLES:]


class Bank:
    """An answer may be made of `texts` and `lists`; a table of answers may depend on one of `keys` or `truths`."""

    def __init__(self, template: Template, wording: tuple[str, ...], tables: _Skills, routines: _Skills) -> None:
        self.template, self._tables, self._routines = template, tables, routines
        self._scenes: dict[Example, Scene] = {}
        self.texts: list[Program] = []
        self.lists: list[Program] = []
        self.keys: list[Program] = []
        self.numbers: list[Program] = []
        self.truths: list[Program] = []
        #: The variables as plain lists, which a secret dictionary might translate item by item.
        self.sequences: list[Program] = []
        self._slots = [variable(slot) for slot in range(len(template.kinds))]
        self.everything = Program("together", 1, *self._slots)
        if self._slots:
            self._fill(wording)

    def scene(self, example: Example) -> Scene:
        if example not in self._scenes:
            self._scenes[example] = Scene(example.heard, self.template.match(example.heard) or (), example.mentions)
        return self._scenes[example]

    def _fill(self, wording: tuple[str, ...]) -> None:
        kinds = dict(zip(self._slots[:_MOST_VARIABLES], self.template.kinds, strict=False))
        slots = list(kinds)
        phrases = [slot for slot in slots if SEVERAL in kinds[slot]]
        word_lists = [items for phrase in phrases for items in self._split(phrase, kinds[phrase], wording)]
        plain = [items for items in word_lists if items.operation == ("ignoring" if wording else "words")]
        picked = [Program("item", 1.5, items, parameter=place) for place in (0, -1, 1, 2) for items in plain[:2]]
        # A list may run through several variables, where the template has taken its commas for fixed.
        last = len(self._slots) - 1
        for bounds in sorted({(0, last), (0, last - 1), (1, last)}):
            if bounds[0] < bounds[1]:
                fixed = tuple(token for token in sorted(self.template.tokens) if token.isalnum())
                words = Program("words", 0.5, Program("stretch", 1.5, parameter=bounds))
                word_lists.append(Program("ignoring", 0, words, parameter=wording + fixed))
        single = [slot for slot in slots if slot not in phrases]
        atoms = [*single, *picked, *phrases]
        facts = self._recall(atoms)
        paired = [*single, *picked][:_MOST_PAIRED]
        letter_lists = [Program("letters", 1, atom) for atom in [*slots, *picked[:2]]]
        self.sequences = [*word_lists, *letter_lists[: len(slots)]]
        self.sequences += [Program("reversed", 2, items) for items in self.sequences]
        self.numbers = [slot for slot in single if DIGITS in kinds[slot]]
        if any(DIGITS in kinds[phrase] for phrase in phrases):
            self.numbers += picked[:4]

        self.texts += atoms + facts + [chained for fact in facts for chained in self._recall([fact])]
        self.keys += atoms + facts + [Program("together", 1, *pair) for pair in combinations(paired, 2)]
        self._transform([*atoms, *facts], [*slots[:3], *facts[:_MOST_TABLES]], word_lists)
        self._rearrange(word_lists, letter_lists)
        self._combine(paired, slots, word_lists, letter_lists)
        self._calculate([*slots, *picked[:4]], word_lists, letter_lists[: len(slots)])
        self._compare([*paired, *phrases], facts, word_lists)
        self._remember([*paired, literal("")])

    def _split(self, phrase: Program, kinds: frozenset[str], wording: tuple[str, ...]) -> list[Program]:
        words = Program("words", 0.5, phrase)
        lists = [Program("ignoring", 0.3, words, parameter=wording), words] if wording else [words]
        if marks := sorted(kinds - {LETTERS, DIGITS, SEVERAL, NOTHING}):
            lists.append(Program("chunks", 2, phrase))
            lists += [Program("fields", 2, phrase, parameter=mark) for mark in marks[:2]]
        return lists

    def _recall(self, atoms: list[Program]) -> list[Program]:
        """What learned tables say of the atoms."""
        return [Program("applied", 2, atom, parameter=table) for atom in atoms[:3] for table in self._tables]

    def _transform(self, atoms: list[Program], main: list[Program], word_lists: list[Program]) -> None:
        changes = ("backwards", "upper", "lower", "swapcase", "capitalised")
        self.texts += [Program(change, 2.5, atom) for atom in atoms for change in changes]
        self.texts += [Program("upper", 3, Program("backwards", 2.5, atom)) for atom in main]
        once = [Program("applied", 2.5, atom, parameter=skill) for atom in main for skill in self._routines]
        self.texts += once
        if len(self._slots) == 1:
            twice = once[: len(self._routines)]
            self.texts += [Program("applied", 2.5, text, parameter=skill) for text in twice for skill in self._routines]
        for items in word_lists[:3]:
            each = [Program("each", 3, items, parameter=s) for s in (*_WORD_OPERATIONS, *self._routines, *self._tables)]
            self.lists += each + [Program("reversed", 3, program) for program in each]

    def _rearrange(self, word_lists: list[Program], letter_lists: list[Program]) -> None:
        for items in (*word_lists, *letter_lists):
            changed = [Program(name, cost, items, parameter=parameter) for name, cost, parameter in _REARRANGEMENTS]
            self.lists += [items, *changed, Program("reversed", 2, changed[1]), Program("sorted", 3, changed[2])]
            self.lists.append(Program("each", 4, items, parameter=_UPPER))
            places = (0, -1, 1, -2, 2, -3, 3, 4, 5)
            picks = [Program("item", 1.5 + 0.3 * rank, items, parameter=place) for rank, place in enumerate(places)]
            picks += [Program(name, 3.5, items) for name in ("middle", "longest", "shortest", "commonest", "rarest")]
            picks += [Program("item", 1.5, changed[1], parameter=place) for place in (0, -1)]
            sizes = [Program("length", 2, items), Program("length", 2, changed[2])]
            self.texts += picks + sizes
            self.keys += [*picks[:2], *sizes, Program("pattern", 3, items)]
            self.truths += [Program("equal", 1, items, other) for other in changed[:4]]
            self.truths += [Program("even", 2, sizes[0]), Program("equal", 1, *picks[:2])]

    def _combine(
        self, paired: list[Program], slots: list[Program], word_lists: list[Program], letter_lists: list[Program]
    ) -> None:
        named = [literal(token) for token in sorted(self.template.tokens) if len(token) == 1 and token.isalnum()][:2]
        paired = paired + named
        everything = Program("words", 1, Program("heard", 1))
        for atom in paired:
            for items in (everything, *word_lists):
                beside = [
                    Program("beside", 2 + abs(by) / 2, items, atom, parameter=by) for by in (1, -1, 2, -2, 3, -3, 4)
                ]
                self.texts += beside
                self.truths += [Program("equal", 1, one, other) for one in beside[:3] for other in paired[-2:]]
            for items in (*word_lists, *letter_lists):
                self.lists += [Program(name, 2.5, items, atom) for name in ("without", "including")]
                counted = [Program(name, 2.5, items, atom) for name in ("count", "place")]
                self.texts += counted
                self.keys += counted
            self.texts += [Program("joined", 2, items, atom) for items in (*word_lists[:2], *letter_lists)]
        for group in (word_lists[:4], letter_lists[:5]):
            for pair in permutations(group, 2):
                self.lists += [Program(name, 3, *pair) for name in ("woven", "shared", "unshared")]
        self.texts += [Program("replaced", 3, *three) for three in permutations([*slots[:3], *named], 3)]

    def _calculate(self, atoms: list[Program], word_lists: list[Program], letter_lists: list[Program]) -> None:
        numbers = self.numbers[:4]
        for number in numbers:
            self.texts += [Program("plus", 3 + abs(step), number, parameter=step) for step in (1, -1, 2, -2)]
            self.texts.append(Program("sum", 3, number, number))
            self.truths.append(Program("even", 2, number))
            self.lists += [Program("copies", 2, slot, number) for slot in atoms if slot is not number]
            for items in (*word_lists[:3], *letter_lists):
                self.texts.append(Program("numbered", 2.5, items, number))
                self.lists.append(Program("taken", 2.5, items, number))
        for pair in permutations(numbers, 2):
            self.texts += [Program(name, 3, *pair) for name in ("sum", "difference", "product")]
            self.truths.append(Program("greater", 2, *pair))
        if numbers:
            self.texts += [Program("total", 3.5, items) for items in (*word_lists, *letter_lists)]

    def _compare(self, atoms: list[Program], facts: list[Program], word_lists: list[Program]) -> None:
        self.truths += [Program("equal", 1, *pair) for pair in (*combinations(atoms, 2), *product(atoms, facts))]
        for first, second in permutations(atoms, 2):
            self.truths += [Program(name, 2, first, second) for name in ("has", "starts", "ends")]
            self.truths.append(Program("made_of", 2, first, Program("words", 0.5, second)))
        views = [
            [
                Program("length", 1, atom),
                Program("sorted", 1, Program("letters", 0.5, atom)),
                *(Program("item", 1, Program("letters", 0.5, atom), parameter=place) for place in (0, -1)),
            ]
            for atom in atoms[:4]
        ]
        for (first, mine), (second, theirs) in permutations(zip(atoms, views, strict=False), 2):
            self.truths += [Program("equal", 1, *pair) for pair in zip(mine, theirs, strict=True)]
            self.truths += [Program("greater", 2, mine[0], theirs[0])]
            self.truths += [Program("equal", 1, Program("backwards", 2, first), second)]
        for atom in atoms:
            for items in word_lists:
                self.truths.append(Program("has", 1.5, items, atom))
                self.truths += [Program(name, 2.5, atom, items) for name in ("has_all", "has_any", "made_of")]

    def _remember(self, cues: list[Program]) -> None:
        """Words from the last message that mentioned a variable, or from the last message of all."""
        for cue in cues:
            words = Program("words", 0, Program("mention", 5 if cue.operation == "text" else 3, cue))
            picks = [Program("item", 1.5, words, parameter=place) for place in (-1, -2, -3, 0, 1, 2, 3)]
            picks += [Program("beside", 2, words, cue, parameter=by) for by in (1, 2, 3, -1, -2, -3)]
            self.texts += picks
            self.truths += [Program("has", 2, words, other) for other in cues[:-1]]


# Questions of one form come in runs, and a bank remembers the values of its programs on their examples.
_cached_bank = lru_cache(maxsize=5)(Bank)
