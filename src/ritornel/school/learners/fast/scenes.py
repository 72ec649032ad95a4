"""Examples as rows for programs: what a rule may read of them, and what a search for a rule starts from."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from statistics import median
from typing import Any

from ritornel.rules.programs.enumeration import Bank
from ritornel.rules.programs.language import Column, Program, Run, TooLongError, constant
from ritornel.rules.programs.leaves import constants
from ritornel.rules.programs.operators import Skill
from ritornel.school.learners.fast.examples import WORD, Example
from ritornel.school.learners.fast.templates import SEVERAL, Template

# What a search starts from costs 1, as an input does, unless it is less likely to matter. The cheap is found first.
_LIKELY, _POSSIBLE, _UNLIKELY = 1, 2, 3
_FEW_VARIABLES = 2  # more are most often one list, which its marks have cut up
_MANY_VARIABLES = 4  # beyond this, those in the middle are surely items of such a list
_MOST_PHRASES = 2  # variables whose first and last words, and whose mentions, a search starts from
_MOST_LETTERS, _MOST_CONNECTIVES = 2, 4  # of the wording, as constants
_FEWEST_FOR_A_STORY = 3  # connectives, with which the variables hold whole sentences, and each kind may be counted

# A word inside the variables is part of the wording if, of so many examples,
_WORDING_EXAMPLES = 12
_WORDING_COUNT = 3  # it is in at least this many,
_WORDING_SHARE = 0.45  # in this share of them,
_WORDING_RATIO = 3  # and in this many times as many as the usual word: where words are few, each comes often

# Each skill slows every step of a search.
_MOST_TABLES, _MOST_ROUTINES = 5, 8
_LARGEST_ROUTINE = 15  # parts; a larger program is too special to be of use elsewhere


def variable(name: int | str, cost: int = _LIKELY) -> Program:
    return Program("input", (), name, cost)


def _stretches(template: Template) -> list[tuple[int, int]]:
    """From one of the first two variables to one of the last two."""
    slots = range(len(template.kinds))
    return [(first, last) for first in slots[:2] for last in slots[-2:]]


def input_names(template: Template) -> dict[Any, str]:
    """What a rule may read: the variables, stretches from one to another, the message, and what words call to mind."""
    names: dict[Any, str] = {slot: f"${slot + 1}" for slot in range(len(template.kinds))}
    for first, last in _stretches(template):
        names[f"{first}-{last}"] = f"${first + 1} to ${last + 1}"
    names["heard"] = "the message"
    names["mentions"] = "memory"
    return names


def scenes(template: Template, examples: Sequence[Example]) -> Run:
    """Runs programs on examples that fit the template."""

    def read(name: int | str) -> Column:
        if name == "heard":
            return [example.heard for example in examples]
        if name == "mentions":
            return [example.mentions for example in examples]
        slots = [int(slot) for slot in str(name).split("-")]
        column = []
        for example in examples:
            spans = template.match(example.heard) or ()
            start, _ = spans[slots[0]]
            _, end = spans[slots[-1]]
            column.append(example.heard[start:end])
        return column

    return Run(read, len(examples))


def values(program: Program, template: Template, examples: Sequence[Example]) -> Column:
    with suppress(TooLongError):
        return scenes(template, examples)(program)
    return [None] * len(examples)


def _words(text: Program, cost: int, ignored: tuple[str, ...] = ()) -> Program:
    words = Program("words", (text,), None, cost)
    return Program("others", (words, constant(ignored)), None, cost) if ignored else words


def bank_for(template: Template, examples: list[Example], skills: list[Skill]) -> Bank:
    """Over the examples, of which the first is the question."""
    connectives = _connectives(template, examples)
    fixed_words = tuple(token for token in sorted(template.tokens) if token.isalnum())
    count = len(template.kinds)
    is_cut_up = count > _FEW_VARIABLES

    slots = []
    for slot in range(count):
        is_inner_item = count > _MANY_VARIABLES and 0 < slot < count - 1
        slots.append(variable(slot, _POSSIBLE if is_inner_item else _LIKELY))

    phrases = [slot for slot, kinds in zip(slots, template.kinds, strict=True) if SEVERAL in kinds]
    contents = [_words(phrase, _UNLIKELY if is_cut_up else _LIKELY, connectives) for phrase in phrases]
    lists = contents + [_words(phrase, _UNLIKELY if is_cut_up else _POSSIBLE) for phrase in phrases]
    for first, last in _stretches(template):
        if first < last:
            cost = _LIKELY if is_cut_up and first == 0 else _POSSIBLE
            lists.append(_words(variable(f"{first}-{last}"), cost, connectives + fixed_words))
    lists.append(_words(variable("heard"), _UNLIKELY))
    for cue in (constant(""), *slots[:_MOST_PHRASES]):  # the last message, and the last that mentions a variable
        lists.append(_words(Program("lookup", (cue, variable("mentions"))), _UNLIKELY))

    texts = list(slots)
    for words in contents[:_MOST_PHRASES]:
        texts += [Program("item", (words, constant(end)), None, words.cost) for end in (1, -1)]
    texts += _neighbours(template, examples, fixed_words)
    numbers = [Program("number", (text,), None, text.cost) for text in texts]
    if len(connectives) >= _FEWEST_FOR_A_STORY:
        heard = _words(variable("heard"), 0)
        numbers += [Program("count", (heard, constant(word)), None, _LIKELY) for word in connectives + fixed_words]
    letters = [word for word in fixed_words if len(word) == 1]
    for word in (*letters[:_MOST_LETTERS], *connectives[:_MOST_CONNECTIVES]):
        texts.append(constant(word, _POSSIBLE))

    run = scenes(template, examples)
    leaves = [("t", text) for text in texts]
    leaves += [("[t", words) for words in lists]
    leaves += [("n", number) for number in numbers]
    recurring = constants([("t", run(slot)) for slot in slots])
    leaves += [(kind, leaf) for kind, leaf in recurring if leaf.cost <= _UNLIKELY]
    return Bank(run, leaves, _relevant(skills, template.fillers(examples[0].heard)))


def _neighbours(template: Template, examples: list[Example], fixed_words: tuple[str, ...]) -> list[Program]:
    """Where the first variable comes again in a message, the words on either side may be what it is linked with."""
    if len(template.kinds) < 2:
        return []
    if any(one.tokens.items.count(template.fillers(one.heard)[0]) < 2 for one in examples[:2]):
        return []
    found = []
    for side, nearest in ("before", -1), ("after", 1):
        stretch = Program(side, (variable("heard"), variable(0), constant(-1)))
        found.append(Program("item", (_words(stretch, 0, fixed_words), constant(nearest)), None, _UNLIKELY))
    return found


def _connectives(template: Template, examples: list[Example]) -> tuple[str, ...]:
    """Words inside the variables that are part of the wording all the same, such as those between a list's items."""
    questions = {example.heard for example in examples[:_WORDING_EXAMPLES]}
    counts = Counter[str]()
    for question in questions:
        counts.update(set(WORD.findall(" ".join(template.fillers(question)))))
    usual = median(counts.values() or [0])
    common = max(_WORDING_COUNT, _WORDING_SHARE * len(questions), _WORDING_RATIO * usual)
    return tuple(sorted(word for word, count in counts.items() if count >= common or word in template.tokens))


def _relevant(skills: list[Skill], fillers: list[str]) -> tuple[Skill, ...]:
    """The latest routines, and the tables that know something of the variables, or of what tables make of them."""
    tables = {}
    routines = []
    for skill in skills:
        if skill.program.operation == "lookup":
            tables[skill] = skill.program.arguments[1].parameter
        elif len(list(skill.program.parameter.parts())) <= _LARGEST_ROUTINE:
            routines.append(skill)
    cues = {*fillers, *WORD.findall(" ".join(fillers))}
    cues |= {table[cue] for table in tables.values() for cue in cues if cue in table}
    cued = [skill for skill, table in tables.items() if not cues.isdisjoint(table)]
    return (*cued[-_MOST_TABLES:], *routines[-_MOST_ROUTINES:])
