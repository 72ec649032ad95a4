"""The fast learner's life: answer with a rule that is working, else recall one, else induce one, else guess."""

from collections import Counter
from itertools import pairwise, takewhile

from ritornel.files import AnyPath
from ritornel.rules.programs.effort import uncollected
from ritornel.school.learners.base import TurnTaker
from ritornel.school.learners.fast.corrections import Frame
from ritornel.school.learners.fast.examples import NEXT_TURN, WORD, Example, overlap, since_surprise
from ritornel.school.learners.fast.induction import Search, hypotheses
from ritornel.school.learners.fast.memory import Memory
from ritornel.school.learners.fast.rules import Rule
from ritornel.school.learners.fast.storage import read_memory, write_memory
from ritornel.school.learners.fast.templates import View, find_views, plainest_view

_MOST_TURNS = 6
_LONGEST_MESSAGE = 2000  # characters; only the end of a longer one is attended to
_SURPRISING = 8  # right answers in a row, after which a mistake suggests a new subject
_HOPELESS = -14.0  # bits; a guess is better than a hypothesis that loses more
_PATIENCE = 12  # mistakes in a row, after which it thinks less often
_SPECIAL_CASE = 3  # right answers in a row, after which a narrower rule is trusted with its own examples
_LATELY = 200
_PUZZLED = 4  # mistakes in a subject

#: An example in the making, the rule that answered it, and the frame of correction that the rule relies on.
_Turn = tuple[Example, Rule | None, Frame | None]


class FastLearner(TurnTaker):
    """Learns rules with variables from a few corrections, and builds new rules out of those that it has."""

    def __init__(self) -> None:
        super().__init__()
        self._memory = Memory()
        self._turns: list[_Turn] = []  # since the last reward

    def save(self, path: AnyPath) -> None:
        """Write everything that has been learned, as JSON.

        Args:
            path: The file to write or replace.
        """
        write_memory(self._memory, path)

    @classmethod
    def load(cls, path: AnyPath) -> "FastLearner":
        """A learner that goes on exactly as the saved one would have.

        Args:
            path: A file written by `save`. It holds data alone, and runs no code.
        """
        learner = cls()
        learner._memory = read_memory(path)
        return learner

    def rules(self) -> list[str]:
        """The rules that it holds, oldest first, for people to read. Their wording may change between releases."""
        return [str(rule) for rule in self._memory.rules]

    def answer(self, heard: str) -> str:
        """The reply to a whole message, by a rule or a guess. `step` calls this when the input pauses.

        Args:
            heard: A question or, if the last reply is not yet judged, the response that it drew.
        """
        if len(self._turns) >= _MOST_TURNS:
            return ""
        heard = heard.replace(NEXT_TURN, " ")[-_LONGEST_MESSAGE:]
        question = self._memory.notice(f"{self._turns[-1][0].heard} {NEXT_TURN} {heard}" if self._turns else heard)
        failed = self._failed(question)
        rule, frame = self._working(question) or self._recalled(question, failed), None
        if rule is None and self._resting(question):
            question.stumped = True
        elif rule is None:
            views = find_views(question, self._memory.examples)
            rule, frame = self._induced(question, views, failed)
            if rule is None:
                question.said = self._guess(question, views, failed).strip()
        if rule:
            question.said = (rule.answer(question) or "").strip()
        self._turns.append((question, rule, frame))
        return question.said

    def judged(self, comment: str, right: bool) -> None:
        """Keep the replies given since the last verdict as examples. `step` calls this when a reward comes.

        Args:
            comment: What the teacher said. After a mistake, the right answer may be anywhere in it.
            right: Whether the reply was right.
        """
        turns, self._turns = self._turns, []
        if not turns:
            return
        memory = self._memory
        comment = comment[-_LONGEST_MESSAGE:]
        last = len(turns) - 1 if right else self._blamed(turns, comment)
        for place, (example, rule, frame) in enumerate(turns[: last + 1]):
            example.right = right or place < last
            example.comment = "" if example.right else comment
            # A mistake in a later turn counts against the whole exchange, so the surprise is put on its first turn.
            example.surprise = place == 0 and (
                memory.is_new_form(example) or (not right and memory.streak >= _SURPRISING)
            )
            memory.learn(example, rule, frame)
        memory.streak = memory.streak + 1 if right else 0

    def _lately(self) -> list[Example]:
        return since_surprise(self._memory.examples[: -_LATELY - 1 : -1])

    def _failed(self, question: Example) -> set[str]:
        """Answers to this very question that have been wrong since it was last answered rightly."""
        failed = set()
        for example in self._lately():
            if example.heard == question.heard:
                if example.right:
                    break
                failed.add(example.said)
        return failed

    def _working(self, question: Example) -> Rule | None:
        """The most specific rule that fits, if it has not been contradicted since it was last right."""
        fitting = [rule for rule in self._memory.rules if rule.template.match(question.heard) is not None]
        best = max(fitting, key=lambda rule: (round(rule.template.specificity), rule.earned[-1].number), default=None)
        return best if best and best.streak and best.answer(question) is not None else None

    def _recalled(self, question: Example, failed: set[str]) -> Rule | None:
        """An established rule that agrees with everything like this question since the subject last changed."""
        lately = self._lately()
        best, most = None, (0.0, 0)
        for rule in self._memory.rules:
            if not rule.established or rule.answer(question) in (None, *failed):
                continue
            agreed = 0
            for example in lately:
                output = rule.answer(example)
                if output is None or not (example.right or example.comment or output == example.said):
                    continue
                if not self._memory.agrees(output, example):
                    break
                agreed += 1
            else:
                if agreed and (rule.template.specificity, agreed) >= most:
                    best, most = rule, (rule.template.specificity, agreed)
        return best

    def _resting(self, question: Example) -> bool:
        """Induction is slow, so after many corrections in vain only some new questions get a fresh attempt."""
        lately = self._lately()
        mistakes = takewhile(lambda example: not example.right, lately)
        in_vain = sum(example.stumped and example.comment != "" for example in mistakes)
        if in_vain < _PATIENCE or any(example.heard == question.heard for example in lately):
            return False
        return in_vain % (1 + in_vain // _PATIENCE * 2) != 0

    @uncollected()
    def _induced(self, question: Example, views: list[View], failed: set[str]) -> tuple[Rule | None, Frame | None]:
        best: tuple[Rule | None, Frame | None] = (None, None)
        most = _HOPELESS
        start = self._lately()[-1].number if views else 0
        likeliest = next(iter(views), None)
        # After several mistakes, the words that divide the question may be the very thing to attend to, if they vary.
        alike = [e for e in self._lately()[:40] if e.heard.count(NEXT_TURN) == question.heard.count(NEXT_TURN)]
        rigid = (view for view in views if {*alike} <= {*view.examples} and not view.template.has_phrases)
        puzzled = sum(not example.right for example in alike) >= _PUZZLED
        if puzzled and (plainest := next(rigid, None) or plainest_view(question, alike)):
            likeliest = next((view for view in views if view.template.fixed == plainest.template.fixed), plainest)
            views = [likeliest, *(view for view in views if view is not likeliest)]
        recent = [frozenset(example for example in view.examples[:12] if example.number >= start) for view in views]
        settled: set[Example] = set()
        skills = [skill for rule in self._memory.rules if rule.established for skill in rule.skills]
        for view, lately in zip(views, recent, strict=True):
            # Induction is slow: skip a view if it adds nothing to one that is explained or to a much closer one.
            if (settled and lately <= settled) or (not lately and any(recent) and view.template.specificity < 1):
                continue
            if (
                view is not likeliest
                and view.template.kinds
                and any(
                    lately <= others and view.template.specificity < 0.6 * other.template.specificity
                    for other, others in zip(views, recent, strict=True)
                    if other.template.kinds
                )
            ):
                continue
            search = Search(
                view.template, question, self._without_exceptions(view, question), skills, view is likeliest
            )
            for hypothesis in hypotheses(search, self._memory.frames):
                output = Rule(view.template, hypothesis.program).answer(question)
                if output is None or output in failed:
                    continue
                if hypothesis.complete:
                    settled |= lately
                gain = hypothesis.gain - 6.0 * (not lately) - 4.0 * (not view.template.kinds)
                if gain > most:
                    best, most = (Rule(view.template, hypothesis.program), hypothesis.frame), gain
        question.stumped = not settled
        return best

    def _without_exceptions(self, view: View, question: Example) -> list[Example]:
        """The view's examples, less those of a special case that has a working rule: that rule will go first."""
        special = [
            rule.template
            for rule in self._memory.rules
            if rule.streak >= _SPECIAL_CASE
            and rule.template.tokens > view.template.tokens
            and len({example.said for example in rule.earned}) > 1
            and rule.template.match(question.heard) is None
        ]
        kept = [e for e in view.examples if all(template.match(e.heard) is None for template in special)]
        return kept if len(kept) >= _SPECIAL_CASE else view.examples

    def _guess(self, question: Example, views: list[View], failed: set[str]) -> str:
        """With nothing to go on: silence, then the things lately heard or rewarded that have failed least."""
        alike = {example for view in views for example in view.examples[:_LATELY]}
        lately = [example for example in self._lately() if example in alike]
        words = [word for example in (question, *lately) for word in WORD.findall(example.heard)]
        options = ["", question.heard, *(example.said for example in lately if example.right), *words]
        failures = Counter(example.said for example in lately if not example.right)
        if NEXT_TURN in question.heard or any(example.comment for example in lately[:3]):
            return ""
        return min(options, key=lambda option: (option in failed, failures[option] * (1 if option else 100)))

    def _blamed(self, turns: list[_Turn], comment: str) -> int:
        """Which turn a correction is about. Failing a reason to blame an earlier one, the last."""
        corrected = set(WORD.findall(comment))
        for place, ((turn, rule, _), (following, _, _)) in enumerate(pairwise(turns)):
            heard, said = set(WORD.findall(turn.heard)), set(WORD.findall(turn.said))
            if corrected & (set(WORD.findall(following.heard)) - heard - said):
                continue  # the correction draws on what this turn found out
            taught = rule and any(
                overlap(old.tokens.distinct, turn.tokens.distinct) > 0.35 and (rule.answer(old) or "\0") in old.comment
                for old in self._memory.examples
                if old.comment
            )
            if corrected & (said - heard) or not taught:
                return place
        return len(turns) - 1
