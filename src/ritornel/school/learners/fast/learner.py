"""The fast learner's life: answer with a rule that is working, else recall one, else induce one, else guess."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ritornel.files import AnyPath
from ritornel.school.learners.base import TurnTaker
from ritornel.school.learners.fast.examples import NEXT_TURN, WORD, Example, overlap
from ritornel.school.learners.fast.induction import induce
from ritornel.school.learners.fast.memory import LATELY, Memory
from ritornel.school.learners.fast.readers import Frame
from ritornel.school.learners.fast.rules import Rule
from ritornel.school.learners.fast.storage import read_memory, write_memory
from ritornel.school.learners.fast.templates import View, find_views

_MOST_TURNS = 6  # in one exchange, after which it falls silent and is judged
_LONGEST_MESSAGE = 2000  # characters; only the end of a longer one is attended to
_SURPRISING = 8  # right answers in a row, after which a mistake suggests a new subject
_PATIENCE = 12  # corrections in vain, after which it tries only one question in
_FIRST_INTERVAL = 3  # so many; and after as many again, half as often
_LUCKY_SHARE = 0.3  # of the replies, that may be right by chance while it is getting nowhere
_TALKATIVE = 3  # if any of so many latest examples had a correction, silence will draw another
_FAILED_SILENCE = 100  # failures that one of silence counts as: it is worth trying only once
_LIKE_QUESTION = 0.35  # the overlap of tokens above which a correction of one question speaks for another


class _Turn(NamedTuple):
    """An example in the making, the rule that answered it, and the frame of correction that the rule relies on."""

    example: Example
    rule: Rule | None
    frame: Frame | None


def _corrections_in_vain(examples: list[Example]) -> int:
    """Those that no rule explained, in the longest stretch of the latest examples in which few replies were right."""
    most = 0
    in_vain = 0
    exchanges = 0
    mistakes = 0
    for example in examples:
        in_vain += example.stumped and example.is_corrected
        mistakes += not example.right
        if example.turn == 0:
            exchanges += 1
            if exchanges - mistakes > _LUCKY_SHARE * max(exchanges, _PATIENCE):
                break
            most = in_vain
    return most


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
        if self._turns:
            heard = f"{self._turns[-1].example.heard} {NEXT_TURN} {heard}"
        question = self._memory.notice(heard)
        failed = self._failed(question)
        rule = self._working(question) or self._recalled(question, failed)
        frame = None
        if rule is None and self._resting(question):
            question.stumped = True
        elif rule is None:
            views = find_views(question, self._memory.examples)
            rule, frame = induce(question, views, failed, self._memory)
            if rule is None:
                question.said = self._guess(question, views, failed).strip()
        if rule:
            question.said = (rule.answer(question) or "").strip()
        self._turns.append(_Turn(question, rule, frame))
        return question.said

    def judged(self, comment: str, right: bool) -> None:
        """Keep the replies given since the last verdict as examples. `step` calls this when a reward comes.

        Args:
            comment: What the teacher said. After a mistake, the right answer may be anywhere in it.
            right: Whether the reply was right.
        """
        turns = self._turns
        self._turns = []
        if not turns:
            return
        memory = self._memory
        comment = comment[-_LONGEST_MESSAGE:]
        last = len(turns) - 1 if right else self._blamed(turns, comment)
        for place, (example, rule, frame) in enumerate(turns[: last + 1]):
            example.right = right or place < last
            example.comment = "" if example.right else comment
            # A mistake in a later turn counts against the whole exchange, so the surprise is put on its first turn.
            ends_a_streak = not right and memory.streak >= _SURPRISING
            example.surprise = place == 0 and (memory.is_new_form(example) or ends_a_streak)
            memory.learn(example, rule, frame)
        memory.streak = memory.streak + 1 if right else 0

    def _failed(self, question: Example) -> set[str]:
        """Answers to this very question that have been wrong since it was last answered rightly."""
        failed = set()
        for example in self._memory.lately():
            if example.heard == question.heard:
                if example.right:
                    break
                failed.add(example.said)
        return failed

    def _working(self, question: Example) -> Rule | None:
        """The most specific rule that fits, if it has not been contradicted since it was last right."""
        fitting = [rule for rule in self._memory.rules if rule.template.fits(question.heard)]
        if not fitting:
            return None
        best = max(fitting, key=lambda rule: (round(rule.template.specificity), rule.earned[-1].number))
        return best if best.streak and best.answer(question) is not None else None

    def _recalled(self, question: Example, failed: set[str]) -> Rule | None:
        """The most specific established rule that agrees with everything since the subject last changed."""
        lately = self._memory.lately()
        best = None
        best_merit = (0.0, 0)
        for rule in self._memory.rules:
            if not rule.established or rule.answer(question) in (None, *failed):
                continue
            agreements = self._agreements(rule, lately)
            merit = (rule.template.specificity, agreements)
            if agreements and merit >= best_merit:
                best = rule
                best_merit = merit
        return best

    def _agreements(self, rule: Rule, examples: list[Example]) -> int:
        """How many of the examples speak for the rule; 0 if any speaks against it."""
        agreements = 0
        for example in examples:
            output = rule.answer(example)
            if output is None:
                continue
            if not example.right and not example.comment and output != example.said:  # nothing is known of that reply
                continue
            if not self._memory.agrees(output, example):
                return 0
            agreements += 1
        return agreements

    def _resting(self, question: Example) -> bool:
        """Induction is slow, so after many corrections in vain only some new questions get a fresh attempt."""
        lately = self._memory.lately()
        if any(example.heard == question.heard for example in lately):
            return False
        in_vain = _corrections_in_vain(lately)
        if in_vain < _PATIENCE:
            return False
        interval = _FIRST_INTERVAL * 2 ** (in_vain // _PATIENCE - 1)
        return in_vain % interval != 0

    def _guess(self, question: Example, views: list[View], failed: set[str]) -> str:
        """With nothing to go on: silence, then the things lately heard or rewarded that have failed least."""
        alike = {example for view in views for example in view.examples[:LATELY]}
        lately = [example for example in self._memory.lately() if example in alike]
        if question.turn > 0 or any(example.comment for example in lately[:_TALKATIVE]):
            return ""
        rewarded = [example.said for example in lately if example.right]
        words = [word for example in (question, *lately) for word in WORD.findall(example.heard)]
        failures = Counter(example.said for example in lately if not example.right)
        failures[""] *= _FAILED_SILENCE
        return min(["", question.heard, *rewarded, *words], key=lambda option: (option in failed, failures[option]))

    def _blamed(self, turns: list[_Turn], comment: str) -> int:
        """Which turn a correction is about. Failing a reason to blame an earlier one, the last."""
        corrected = set(WORD.findall(comment))
        for place, (turn, following) in enumerate(pairwise(turns)):
            heard = set(WORD.findall(turn.example.heard))
            said = set(WORD.findall(turn.example.said))
            found_out = set(WORD.findall(following.example.heard)) - heard - said
            if corrected & found_out:  # the correction builds on this turn, so that was right
                continue
            if corrected & (said - heard) or not self._was_taught(turn):
                return place
        return len(turns) - 1

    def _was_taught(self, turn: _Turn) -> bool:
        """Whether the turn's rule gives what the teacher once said to a like question."""
        if turn.rule is None:
            return False
        for old in self._memory.examples:
            if old.comment and overlap(old.tokens.distinct, turn.example.tokens.distinct) > _LIKE_QUESTION:
                output = turn.rule.answer(old)
                if output and output in old.comment:
                    return True
        return False
