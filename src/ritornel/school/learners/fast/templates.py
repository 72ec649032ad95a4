"""Finding the frame of a question: which of its words are fixed and which are variables, by comparison with others."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from heapq import nlargest

from ritornel.school.learners.fast.examples import NEXT_TURN, Example, overlap, shared_start, tokenise

Spans = tuple[tuple[int, int], ...]
#: The places of a question's tokens that another question shares, and the gaps at which the other has extra tokens.
_Alignment = tuple[frozenset[int], frozenset[int]]

#: What a variable may hold, beside particular marks.
LETTERS, DIGITS, SEVERAL, NOTHING = "letters", "digits", "several", "nothing"

_SEARCHED = 3000  # the most recent examples among which neighbours are sought
_RECENT, _SIMILAR = 8, 12
_RECENCY = 0.85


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
        fixed = sum(1.0 if token.isalnum() else 0.3 for run in self.fixed for token in run)
        return fixed + 0.3 - 0.01 * min(20, sum(map(len, self.kinds)))

    @property
    def has_phrases(self) -> bool:
        return any(SEVERAL in kinds for kinds in self.kinds)

    def match(self, text: str) -> Spans | None:
        """Where in `text` each variable lies, or None if the text has another form."""
        found = _divide(self.fixed, text) if self.tokens <= tokenise(text).distinct else None
        if found and all(held <= allowed for held, allowed in zip(found[1], self.kinds, strict=True)):
            return found[0]
        return None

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


def find_views(question: Example, memory: list[Example]) -> list[View]:
    """A few views of `question`, from the closest fit to the one that takes in most of what was asked lately."""
    turn = question.heard.count(NEXT_TURN)
    pool = [example for example in memory[: -_SEARCHED - 1 : -1] if example.heard.count(NEXT_TURN) == turn]
    texts = {example.heard: example.tokens.distinct for example in pool}
    similar = nlargest(_SIMILAR, texts, key=lambda text: overlap(texts[text], question.tokens.distinct))
    proposals: dict[Template, None] = {}
    for others in (list(texts)[:_RECENT], similar):
        for count, other in enumerate(others, 1):
            for group in ([other], others[:count]):
                if template := _generalise(question.heard, group):
                    proposals[template] = None

    views, fit, reach = [], [], []
    for template in proposals:
        needed = template.tokens
        fitting = {text for text, tokens in texts.items() if needed <= tokens and template.match(text) is not None}
        examples = [example for example in pool if example.heard in fitting]
        views.append(View(template, examples))
        reach.append(sum(_RECENCY ** (question.number - example.number) for example in examples[:30]))
        fit.append(template.specificity * (reach[-1] + 0.15 * min(len(fitting), 12)))
    general = [place for place, view in enumerate(views) if view.template.kinds]
    chosen = nlargest(2, general, key=fit.__getitem__)
    chosen += nlargest(1, general, key=lambda place: (round(reach[place], 1), fit[place]))
    chosen += nlargest(1, general, key=lambda place: (views[place].template.specificity, fit[place]))
    chosen += [place for place, view in enumerate(views) if not view.template.kinds]
    return [views[place] for place in dict.fromkeys(chosen)]


def plainest_view(question: Example, lately: list[Example]) -> View | None:
    """The view with one variable, between what all these examples and the question start and end with."""
    items = [example.tokens.items for example in (question, *lately)]
    head = shared_start(items)
    tail = shared_start([own[head:][::-1] for own in items])
    kinds = frozenset.union(*(_kinds(own[head : len(own) - tail]) for own in items))
    template = Template((items[0][:head], items[0][len(items[0]) - tail :]), (kinds,))
    return View(template, lately) if head + tail and SEVERAL in kinds else None


def _generalise(text: str, others: list[str]) -> Template | None:
    """The most specific template that `text` shares with all the `others`."""
    items = tokenise(text).items
    alignments = [_align(text, other) for other in others]
    kept = frozenset.intersection(*(kept for kept, _ in alignments))
    gaps = frozenset.union(*(gaps for _, gaps in alignments))
    runs: list[list[str]] = [[]]
    for place in range(len(items) + 1):
        varies = place in gaps or (place < len(items) and place not in kept)
        if varies and (runs[-1] or len(runs) == 1):
            runs.append([])
        if place in kept:
            runs[-1].append(items[place])
    fixed = tuple(map(tuple, runs))
    members = [_divide(fixed, member) for member in (text, *others)]
    if None in members:
        return None
    held = zip(*(member[1] for member in members if member), strict=True)
    return Template(fixed, tuple(frozenset.union(*kinds) for kinds in held))


@lru_cache(maxsize=4096)
def _align(text: str, other: str) -> _Alignment:
    mine, theirs = tokenise(text).items, tokenise(other).items
    # A shared beginning and end are matched first, because a frame is likelier there than in the middle.
    head = shared_start([mine, theirs])
    tail = shared_start([mine[head:][::-1], theirs[head:][::-1]])
    kept, gaps = {*range(head), *range(len(mine) - tail, len(mine))}, set()
    middle = SequenceMatcher(None, mine[head : len(mine) - tail], theirs[head : len(theirs) - tail], autojunk=False)
    for change, start, end, _, _ in middle.get_opcodes():
        if change == "equal":
            kept.update(range(head + start, head + end))
        elif change == "insert":
            gaps.add(head + start)
    return frozenset(kept), frozenset(gaps)


@lru_cache(maxsize=65536)
def _divide(fixed: tuple[tuple[str, ...], ...], text: str) -> tuple[Spans, tuple[frozenset[str], ...]] | None:
    """Place each run as early as it will go, and return the spans between them and what each holds."""
    tokens = tokenise(text)
    items = tokens.items
    if len(fixed) == 1:
        return ((), ()) if items == fixed[0] else None
    start, stop = len(fixed[0]), len(items) - len(fixed[-1])
    if start > stop or items[:start] != fixed[0] or items[stop:] != fixed[-1]:
        return None
    places = []
    for run in fixed[1:-1]:
        # A variable is taken to be empty only if nothing else fits.
        ends = (*range(start + 1, stop - len(run) + 1), *([start] if start + len(run) <= stop else []))
        end = next((end for end in ends if items[end : end + len(run)] == run), None)
        if end is None:
            return None
        places.append((start, end))
        start = end + len(run)
    places.append((start, stop))
    edges = (0, *tokens.ends)
    spans = tuple((tokens.starts[a], edges[b]) if a < b else (edges[a], edges[a]) for a, b in places)
    return spans, tuple(_kinds(items[a:b]) for a, b in places)


@lru_cache(maxsize=16384)
def _kinds(items: tuple[str, ...]) -> frozenset[str]:
    kinds = {DIGITS if item.isdigit() else LETTERS if item.isalnum() else item for item in items}
    return frozenset(kinds | {SEVERAL} if len(items) > 1 else kinds or {NOTHING})
