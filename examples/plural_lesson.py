"""A lesson of your own. Run it with: ritornel school run --lesson examples/plural_lesson.py"""

from ritornel.school import Lesson, Question


class Plural(Lesson):
    """Make the plural of a word never heard before, as in the wug test."""

    def ask(self) -> Question:
        word = self.word()
        return Question(f"Here is one {word}. Here are two", f"{word}s!")

    def correct(self, answer: str, reply: str) -> str:
        return f"Not <{reply}> but <{answer}>, my friend."
