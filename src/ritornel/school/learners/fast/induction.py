"""Inducing a rule for a question: of all views of it and readings of the corrections, the one that saves most bits."""

from collections.abc import Iterator, Set

from ritornel.garbage import uncollected
from ritornel.school.learners.fast.corrections import rank_readers
from ritornel.school.learners.fast.evidence import ROTE_WINDOW, WINDOW, Evidence, Hypothesis, Reading, SharedSearch
from ritornel.school.learners.fast.examples import Example, since_surprise
from ritornel.school.learners.fast.memory import Memory
from ritornel.school.learners.fast.readers import Frame, Reader
from ritornel.school.learners.fast.routines import routines
from ritornel.school.learners.fast.rules import Rule
from ritornel.school.learners.fast.tables import tables
from ritornel.school.learners.fast.templates import Template, View, plainest_view

_PUZZLED = 4  # mistakes in a subject, after which the plainest view is tried first
_COMPARED = 12  # of a view's latest examples, by which views are compared
_SPECIAL_CASE = 3  # right answers in a row, after which a narrower rule is trusted with its own examples
_MOST_READERS = 3  # that are tried, and that are kept for other wordings
# Bits.
_READER_MARGIN = 4.0  # by which a reader may trail the best and still be tried
_HOPELESS = -14.0  # a guess is better than a hypothesis that loses more
_OTHER_SUBJECT = 6.0  # for a view that takes in nothing since the subject changed
_NO_VARIABLES = 4.0  # for a view that fits only the very question


@uncollected()
def induce(question: Example, views: list[View], failed: Set[str], memory: Memory) -> tuple[Rule | None, Frame | None]:
    """The best rule whose answer has not `failed`, and the frame of correction that it relies on.

    Notes in `question.stumped` whether no rule fitted all the recent examples.
    """
    lately = memory.lately()
    subject_start = lately[-1].number if views else 0
    views = _likeliest_first(question, views, lately)
    in_subject = [
        frozenset(example for example in view.examples[:_COMPARED] if example.number >= subject_start) for view in views
    ]
    skills = [skill for rule in memory.rules if rule.established for skill in rule.skills]
    explained: set[Example] = set()
    best: tuple[Rule | None, Frame | None] = (None, None)
    best_gain = _HOPELESS
    for place, (view, own) in enumerate(zip(views, in_subject, strict=True)):
        # Induction is slow, so a view is skipped if it adds nothing.
        if (explained and own <= explained) or _is_needless(place, views, in_subject):
            continue
        examples = _without_exceptions(view, question, memory.rules)
        search = SharedSearch(view.template, question, examples, skills, likeliest=place == 0)
        for hypothesis in _hypotheses(search, memory.frames):
            rule = Rule(view.template, hypothesis.program)
            output = rule.answer(question)
            if output is None or output in failed:
                continue
            if hypothesis.complete:
                explained |= own
            gain = hypothesis.gain
            if not own:
                gain -= _OTHER_SUBJECT
            if not view.template.kinds:
                gain -= _NO_VARIABLES
            if gain > best_gain:
                best = rule, hypothesis.frame
                best_gain = gain
    question.stumped = not explained
    return best


def _likeliest_first(question: Example, views: list[View], lately: list[Example]) -> list[View]:
    """After several mistakes, the words that divide the question may be the very thing to attend to, if they vary."""
    alike = [example for example in lately[:WINDOW] if example.turn == question.turn]
    if sum(not example.right for example in alike) < _PUZZLED:
        return views
    rigid = (view for view in views if set(alike) <= set(view.examples) and not view.template.has_phrases)
    plainest = next(rigid, None) or plainest_view(question, alike)
    if plainest is None:
        return views
    likeliest = next((view for view in views if view.template.fixed == plainest.template.fixed), plainest)
    return [likeliest, *(view for view in views if view is not likeliest)]


def _is_needless(place: int, views: list[View], in_subject: list[frozenset[Example]]) -> bool:
    """Whether the view at `place` is vague, and takes in no more of the subject than a much closer one."""
    template = views[place].template
    own = in_subject[place]
    if not own and any(in_subject) and template.specificity < 1:  # it has not even one fixed word
        return True
    if place == 0 or not template.kinds:
        return False
    return any(
        other.template.kinds and own <= others and template.is_much_vaguer_than(other.template)
        for other, others in zip(views, in_subject, strict=True)
    )


def _without_exceptions(view: View, question: Example, rules: list[Rule]) -> list[Example]:
    """The view's examples, less those of a special case that has a working rule: that rule will go first."""
    special: list[Template] = [
        rule.template
        for rule in rules
        if rule.streak >= _SPECIAL_CASE
        and rule.template.tokens > view.template.tokens
        and len({example.said for example in rule.earned}) > 1
        and not rule.template.fits(question.heard)
    ]
    kept = [example for example in view.examples if not any(template.fits(example.heard) for template in special)]
    return kept if len(kept) >= _SPECIAL_CASE else view.examples


def _hypotheses(search: SharedSearch, frames: Set[Frame]) -> Iterator[Hypothesis]:
    """For the search's template, under each likely reading of the corrections."""
    examples = search.examples[:ROTE_WINDOW]
    corrected = [example for example in examples if example.is_corrected]
    if not corrected:
        yield from _under(Reading(), search)
        return

    latest = corrected[0]
    ranked, rivals = rank_readers(latest, examples, frames)
    least_cost, best_reader = ranked[0]
    loose = _answers(corrected, _spare_readers(search.question, examples, best_reader, frames))
    likely = [(cost, reader) for cost, reader in ranked[:_MOST_READERS] if cost <= least_cost + _READER_MARGIN]
    for cost, reader in dict.fromkeys(likely + rivals):
        frame = reader.frame(latest.comment)
        found = _under(Reading(cost, _answers(corrected, [reader]), loose, frame, reader == best_reader), search)
        yield from found
        if any(hypothesis.complete for hypothesis in found):
            return

    # A correction may show only one of many right answers, or be unreadable; the rewards still count.
    if sum(example.right for example in since_surprise(examples)[:WINDOW]) > 1:
        yield from routines(Evidence(search, Reading(cost=max(least_cost, 0.0) + _READER_MARGIN)))


def _under(reading: Reading, search: SharedSearch) -> list[Hypothesis]:
    evidence = Evidence(search, reading)
    return [*routines(evidence), *tables(evidence)]


def _spare_readers(question: Example, examples: list[Example], best: Reader, frames: Set[Frame]) -> list[Reader]:
    """For a teacher with several wordings, once the very question has been corrected: those that `best` misses."""
    same = [example for example in examples if example.is_corrected and example.heard == question.heard]
    if not same:
        return []
    recent = [example for example in since_surprise(examples)[:WINDOW] if example.is_corrected]
    spare: list[Reader] = []
    for example in (same[0], *recent):
        is_unread = all(reader.read(example.comment) is None for reader in (best, *spare))
        if is_unread and len(spare) < _MOST_READERS:
            _, reader = rank_readers(example, examples, frames).likely[0]
            spare.append(reader)
    return spare


def _answers(corrected: list[Example], readers: list[Reader]) -> dict[Example, str]:
    """What the first reader finds in each comment that is not the reply which failed."""
    answers: dict[Example, str] = {}
    for reader in readers:
        for example in corrected:
            answer = reader.read(example.comment)
            if answer is not None and answer != example.said:
                answers.setdefault(example, answer)
    return answers
