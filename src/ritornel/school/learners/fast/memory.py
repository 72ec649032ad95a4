"""The long-term memory: every example, the rules that have earned rewards, and the frames of corrections."""

from dataclasses import dataclass, field

from ritornel.school.learners.fast.examples import WORD, Example, since_surprise
from ritornel.school.learners.fast.readers import Frame
from ritornel.school.learners.fast.rules import Rule

_SETTLED = 9  # questions of one form in a row, after which another form suggests a new subject
_SETTLED_TURNS = 4 * _SETTLED  # among which those are looked for, as a question may take several
LATELY = 200  # the most examples that count as the present subject


@dataclass
class Memory:
    """`streak` counts the latest rewards in a row."""

    examples: list[Example] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    frames: set[Frame] = field(default_factory=set)
    streak: int = 0
    _mentions: dict[str, str] = field(default_factory=dict)

    def lately(self) -> list[Example]:
        """The examples since the subject seemed to change, newest first."""
        return since_surprise(self.examples[-LATELY:][::-1])

    def notice(self, heard: str) -> Example:
        """A new example, not yet kept, with what its words call to mind."""
        cues = ("", *WORD.findall(heard))
        return Example(heard, len(self.examples), {cue: self._mentions[cue] for cue in cues if cue in self._mentions})

    def keep(self, example: Example) -> None:
        example.number = len(self.examples)
        self.examples.append(example)
        if example.turn == 0:
            self._mentions.update(dict.fromkeys(("", *WORD.findall(example.heard)), example.heard))

    def is_new_form(self, example: Example) -> bool:
        """Whether the last questions all had some words in common, and this one lacks most of them."""
        questions = [old for old in self.examples[-_SETTLED_TURNS:] if old.turn == 0]
        last = [old.tokens.distinct for old in questions[-_SETTLED:]]
        if len(last) < _SETTLED:
            return False
        common = {token for token in frozenset.intersection(*last) if token.isalnum()}
        return 2 * len(common - example.tokens.distinct) > len(common)

    def agrees(self, output: str, example: Example) -> bool:
        """Whether `output` could have been the right answer, however the comment is to be read."""
        if example.right:
            return output == example.said
        if output == example.said:
            return False
        if not output:  # silence is right only if the whole comment is known to be wording
            return (example.comment, "") in self.frames
        return output in example.comment

    def learn(self, example: Example, used: Rule | None, frame: Frame | None) -> None:
        """Keep a judged example and settle accounts with the rules."""
        self.keep(example)
        for rule in self.rules:
            if rule is used or not rule.streak:
                continue
            output = rule.answer(example)
            if output is not None and not (example.right and output == example.said):
                rule.streak = 0
        if used and example.right:
            if used not in self.rules:
                self._adopt(used)
            used.credit(example)
            if frame:
                self.frames.add(frame)
        elif used:
            used.streak = 0
            if used in self.rules and not used.established:
                self.rules.remove(used)

    def _adopt(self, new: Rule) -> None:
        for old in [rule for rule in self.rules if new.replaces(rule)]:
            self.rules.remove(old)
            new.streak = max(new.streak, old.streak)
            new.established |= old.established
            new.earned += old.earned
        new.earned.sort(key=lambda example: example.number)
        self.rules.append(new)
