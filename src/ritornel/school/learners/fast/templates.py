"""Finding the frame of a question: which of its words are fixed and which are variables, by comparison with others."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from heapq import nlargest
from typing import NamedTuple

from ritornel.school.learners.fast.examples import NEXT_TURN, Example, overlap, shared_ends, tokenise

Spans = tuple[tuple[int, int], ...]
#: The places of a question's tokens that another question shares, and the gaps at which the other has extra tokens.
_Alignment = tuple[frozenset[int], frozenset[int]]

#: What a variable may hold, beside particular marks.
LETTERS, DIGITS, SEVERAL, NOTHING = "letters", "digits", "several", "nothing"

_SEARCHED = 3000  # the most recent examples among which neighbours are sought
_RECENT, _SIMILAR = 8, 12  # different questions that the question is aligned with: the latest, and the most like it
_RECENCY = 0.85  # an example's weight falls by this factor with each later one
_WEIGHED = 30  # examples; older ones weigh under a hundredth
_VARIETY, _MOST_VARIETY = 0.15, 12  # the weight of each different question that fits, however old, up to so many

# A template's specificity counts its fixed words.
_FIXED_MARK = 0.3  # a mark says less than a word
_LEAST_SPECIFICITY = 0.3  # keeps it above zero
_KIND, _MOST_KINDS = 0.01, 20  # of two templates with the same words, the one whose variables hold less comes first
_MUCH_VAGUER = 0.6  # as a share of another's specificity


class _Division(NamedTuple):
    """Where each variable lies in a text, and what it holds."""

    spans: Spans
    kinds: tuple[frozenset[str], ...]


@dataclass(frozen=True)
class Template:
    """Runs of fixed tokens with a variable between each two; `kinds` says what each variable may hold."""

    fixed: tuple[tuple[str, ...], ...]
    kinds: tuple[frozenset[str], ...]

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(token for run in self.fixed for token in run)

    @cached_property
    def specificity(self) -> float:
        fixed = sum(1.0 if token.isalnum() else _FIXED_MARK for run in self.fixed for token in run)
        return fixed + _LEAST_SPECIFICITY - _KIND * min(_MOST_KINDS, sum(map(len, self.kinds)))

    def is_much_vaguer_than(self, other: "Template") -> bool:
        return self.specificity < _MUCH_VAGUER * other.specificity

    @property
    def has_phrases(self) -> bool:
        return any(SEVERAL in kinds for kinds in self.kinds)

    def match(self, text: str) -> Spans | None:
        """Where in `text` each variable lies, or None if the text has another form."""
        if not self.tokens <= tokenise(text).distinct:
            return None
        division = _divide(self.fixed, text)
        if division is None:
            return None
        is_allowed = all(held <= allowed for held, allowed in zip(division.kinds, self.kinds, strict=True))
        return division.spans if is_allowed else None

    def fits(self, text: str) -> bool:
        return self.match(text) is not None

    def fillers(self, text: str) -> list[str]:
        """What each variable holds in `text`; nothing if the text has another form."""
        return [text[start:end] for start, end in self.match(text) or ()]

    def __str__(self) -> str:
        parts = [*self.fixed[0]]
        for slot, run in enumerate(self.fixed[1:], 1):
            parts += [f"${slot}", *run]
        return " ".join(parts).replace(NEXT_TURN, "|")


@dataclass(frozen=True)
class View:
    """One way to see a question: a template, and the earlier examples that fit it, newest first."""

    template: Template
    examples: list[Example]


class _Candidate(NamedTuple):
    view: View
    reach: float  # how much of what was asked lately it takes in
    fit: float  # that, and how closely


def find_views(question: Example, memory: list[Example]) -> list[View]:
    """A few views of `question`, from the closest fit to the one that takes in most of what was asked lately."""
    turn = question.turn
    pool = [example for example in reversed(memory[-_SEARCHED:]) if example.turn == turn]
    texts = {example.heard: example.tokens.distinct for example in pool}
    candidates = []
    for template in _proposals(question, texts):
        needed = template.tokens  # checking for these first spares most calls of `fits`
        fitting = {text for text, tokens in texts.items() if needed <= tokens and template.fits(text)}
        examples = [example for example in pool if example.heard in fitting]
        reach = sum(_RECENCY ** (question.number - example.number) for example in examples[:_WEIGHED])
        fit = template.specificity * (reach + _VARIETY * min(len(fitting), _MOST_VARIETY))
        candidates.append(_Candidate(View(template, examples), reach, fit))

    general = [one for one in candidates if one.view.template.kinds]
    best_fitting = nlargest(2, general, key=lambda one: one.fit)
    widest = nlargest(1, general, key=lambda one: (round(one.reach, 1), one.fit))
    most_specific = nlargest(1, general, key=lambda one: (one.view.template.specificity, one.fit))
    literal = [one for one in candidates if not one.view.template.kinds]
    chosen = {one.view.template: one.view for one in best_fitting + widest + most_specific + literal}
    return list(chosen.values())


def _proposals(question: Example, texts: dict[str, frozenset[str]]) -> list[Template]:
    """What the question shares with each neighbour, and with all up to that one. `texts` come with their tokens."""
    recent = list(texts)[:_RECENT]
    similar = nlargest(_SIMILAR, texts, key=lambda text: overlap(texts[text], question.tokens.distinct))
    templates = []
    for neighbours in recent, similar:
        for count, neighbour in enumerate(neighbours, 1):
            templates.append(_generalise(question.heard, [neighbour]))
            templates.append(_generalise(question.heard, neighbours[:count]))
    return [template for template in dict.fromkeys(templates) if template]


def plainest_view(question: Example, lately: list[Example]) -> View | None:
    """The view with one variable, between what all these examples and the question start and end with."""
    messages = [example.tokens.items for example in (question, *lately)]
    head, tail = shared_ends(messages)
    kinds = frozenset.union(*(_kinds(items[head : len(items) - tail]) for items in messages))
    if head + tail == 0 or SEVERAL not in kinds:
        return None
    asked = question.tokens.items
    return View(Template((asked[:head], asked[len(asked) - tail :]), (kinds,)), lately)


def _generalise(text: str, others: list[str]) -> Template | None:
    """The most specific template that `text` shares with all the `others`."""
    items = tokenise(text).items
    alignments = [_align(text, other) for other in others]
    kept = frozenset.intersection(*(kept for kept, _ in alignments))
    gaps = frozenset.union(*(gaps for _, gaps in alignments))
    runs: list[list[str]] = [[]]
    for place in range(len(items) + 1):
        varies = place in gaps or (place < len(items) and place not in kept)
        follows_a_variable = len(runs) > 1 and not runs[-1]
        if varies and not follows_a_variable:
            runs.append([])
        if place in kept:
            runs[-1].append(items[place])
    fixed = tuple(map(tuple, runs))
    divisions = [_divide(fixed, member) for member in (text, *others)]
    if None in divisions:
        return None
    held = zip(*(division.kinds for division in divisions if division), strict=True)
    return Template(fixed, tuple(frozenset.union(*kinds) for kinds in held))


@lru_cache(maxsize=4096)
def _align(text: str, other: str) -> _Alignment:
    mine, theirs = tokenise(text).items, tokenise(other).items
    # A shared beginning and end are matched first, because a frame is likelier there than in the middle.
    head, tail = shared_ends([mine, theirs])
    kept = {*range(head), *range(len(mine) - tail, len(mine))}
    gaps = set()
    middle = SequenceMatcher(None, mine[head : len(mine) - tail], theirs[head : len(theirs) - tail], autojunk=False)
    for change, start, end, _, _ in middle.get_opcodes():
        if change == "equal":
            kept.update(range(head + start, head + end))
        elif change == "insert":
            gaps.add(head + start)
    return frozenset(kept), frozenset(gaps)


@lru_cache(maxsize=65536)
def _divide(fixed: tuple[tuple[str, ...], ...], text: str) -> _Division | None:
    """Each run of fixed tokens is placed as early as it will go, and the variables lie between them."""
    tokens = tokenise(text)
    items = tokens.items
    if len(fixed) == 1:
        return _Division((), ()) if items == fixed[0] else None
    start = len(fixed[0])
    stop = len(items) - len(fixed[-1])
    if start > stop or items[:start] != fixed[0] or items[stop:] != fixed[-1]:
        return None
    places = []  # of each variable, in tokens
    for run in fixed[1:-1]:
        ends = list(range(start, stop - len(run) + 1))
        # A variable is taken to be empty only if nothing else fits.
        end = next((end for end in ends[1:] + ends[:1] if items[end : end + len(run)] == run), None)
        if end is None:
            return None
        places.append((start, end))
        start = end + len(run)
    places.append((start, stop))

    edges = (0, *tokens.ends)  # where so many tokens end, in characters
    spans = tuple((tokens.starts[first] if first < end else edges[end], edges[end]) for first, end in places)
    return _Division(spans, tuple(_kinds(items[first:end]) for first, end in places))


@lru_cache(maxsize=16384)
def _kinds(items: tuple[str, ...]) -> frozenset[str]:
    kinds = set()
    for item in items:
        if item.isdigit():
            kinds.add(DIGITS)
        elif item.isalnum():
            kinds.add(LETTERS)
        else:
            kinds.add(item)
    if len(items) != 1:
        kinds.add(SEVERAL if items else NOTHING)
    return frozenset(kinds)
