"""Examples as rows for the program family: what a rule may read of them, and what a search for one starts from."""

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

_MOST_TABLES, _MOST_ROUTINES = 5, 8


def variable(name: int | str, cost: int = 1) -> Program:
    return Program("input", (), name, cost)


def input_names(template: Template) -> dict[Any, str]:
    """What a rule may read: the variables, stretches from one to another, the message, and what words call to mind."""
    slots = range(len(template.kinds))
    stretches = {f"{first}-{last}": f"${first + 1} to ${last + 1}" for first in slots[:2] for last in slots[-2:]}
    return {**{slot: f"${slot + 1}" for slot in slots}, **stretches, "heard": "the message", "mentions": "memory"}


def scenes(template: Template, examples: Sequence[Example]) -> Run:
    """Runs programs on examples that fit the template."""

    def read(name: int | str) -> Column:
        if name in ("heard", "mentions"):
            return [getattr(example, str(name)) for example in examples]
        first, *_, last = map(int, str(name).split("-") * 2)
        spans = (template.match(example.heard) or () for example in examples)
        return [example.heard[own[first][0] : own[last][1]] for example, own in zip(examples, spans, strict=True)]

    return Run(read, len(examples))


def values(program: Program, template: Template, examples: Sequence[Example]) -> Column:
    with suppress(TooLongError):
        return scenes(template, examples)(program)
    return [None] * len(examples)


def bank_for(template: Template, examples: list[Example], skills: list[Skill]) -> Bank:
    """Over the examples, of which the first is the question. What is cheap here is what a search finds first."""
    run, wording, count = scenes(template, examples), _connectives(template, examples), len(template.kinds)
    fixed = tuple(token for token in sorted(template.tokens) if token.isalnum())

    def words(text: Program, cost: int, ignored: tuple[str, ...] = ()) -> Program:
        found = Program("words", (text,), None, cost)
        return Program("others", (found, constant(ignored)), None, cost) if ignored else found

    # Many variables are most often one list, which its marks have cut up.
    slots = [variable(slot, 1 + (count > 4 and 0 < slot < count - 1)) for slot in range(count)]
    phrases = [slot for slot, kinds in zip(slots, template.kinds, strict=True) if SEVERAL in kinds]
    lists = [words(phrase, 1 + 2 * (count > 2), wording) for phrase in phrases]
    picks = [Program("item", (items, constant(end)), None, items.cost) for items in lists[:2] for end in (1, -1)]
    lists += [words(phrase, 2 + (count > 2)) for phrase in phrases]
    stretches = [name for name in input_names(template) if isinstance(name, str) and name[0] < name[-1] <= "9"]
    lists += [words(variable(name), 1 + (count < 3 or name[0] != "0"), wording + fixed) for name in stretches]
    lists.append(heard := words(variable("heard"), 3))
    recalled = [words(Program("lookup", (cue, variable("mentions"))), 3) for cue in (constant(""), *slots[:2])]
    picks += [Program("item", (items, constant(place)), None, 4) for items in recalled for place in (-3, -2, 3, 4)]
    lists += recalled
    # Where the first variable comes again, what stands on either side may be what it is associated with.
    again = count > 1 and all(e.tokens.items.count(template.fillers(e.heard)[0]) > 1 for e in examples[:2])
    for side, end in (("before", -1), ("after", 1)) * again:
        stretch = Program(side, (variable("heard"), slots[0], constant(-1)))
        picks.append(Program("item", (words(stretch, 0, fixed), constant(end)), None, 3))
    numbers = [Program("number", (text,), None, text.cost) for text in slots + picks]
    numbers += [Program("count", (heard, constant(word)), None, 1) for word in (wording + fixed) * (len(wording) > 2)]
    named = [
        Program("constant", (), word, 2) for word in [word for word in fixed if len(word) == 1][:2] + [*wording][:4]
    ]
    leaves = [
        (kind, leaf) for kind, own in (("t", slots + picks + named), ("[t", lists), ("n", numbers)) for leaf in own
    ]
    leaves += [(kind, leaf) for kind, leaf in constants([("t", run(slot)) for slot in slots]) if leaf.cost < 4]
    return Bank(run, leaves, _relevant(skills, template.fillers(examples[0].heard)))


def _connectives(template: Template, examples: list[Example]) -> tuple[str, ...]:
    """Words inside the variables that are part of the wording all the same, such as those between a list's items."""
    filled = {example.heard: " ".join(template.fillers(example.heard)) for example in examples[:12]}
    counts = Counter(word for text in filled.values() for word in set(WORD.findall(text)))
    common = max(3, 0.45 * len(filled), 3 * median(counts.values() or [0]))  # of few words, each comes often
    return tuple(sorted(word for word, count in counts.items() if count >= common or word in template.tokens))


def _relevant(skills: list[Skill], fillers: list[str]) -> tuple[Skill, ...]:
    """The latest routines, and the tables that know something of the variables, or of what tables make of them."""
    tables = {skill: skill.program.arguments[1].parameter for skill in skills if skill.program.operation == "lookup"}
    cues = {*fillers, *WORD.findall(" ".join(fillers))}
    cues |= {table[cue] for table in tables.values() for cue in cues if cue in table}
    routines = [skill for skill in skills if skill not in tables and len(list(skill.program.parameter.parts())) < 16][
        -_MOST_ROUTINES:
    ]
    return (*[skill for skill, table in tables.items() if not cues.isdisjoint(table)][-_MOST_TABLES:], *routines)
