"""A scripted solver for every built-in lesson. Each hears only the channel; none is given a lesson or its secrets."""

import re

from ritornel.school.learners.base import TurnTaker

NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
COMPASS = ["north", "east", "south", "west"]
MOVE = "I move forward. "
PAIR_COMMANDS = {"say": "{0} {1}.", "reverse": "{1} {0}.", "concatenate": "{0}{1}."}
WORD_COMMANDS = {
    "mirror": lambda word: word[::-1],
    "double": lambda word: word + word,
    "rotate": lambda word: word[1:] + word[:1],
    "behead": lambda word: word[1:],
    "curtail": lambda word: word[:-1],
}


def yes(truth):
    return "yes." if truth else "no."


def turn(start, end):
    return "I turn right. " * ((COMPASS.index(end) - COMPASS.index(start)) % 4)


def balanced(text):
    while "()" in text:
        text = text.replace("()", "")
    return not text


def tiled(text, grams):
    return not text or any(text.startswith(gram) and tiled(text[len(gram) :], grams) for gram in grams)


def verify(description, text):
    terms = re.split(" and | or ", description)
    wanted = [term for term in terms if term.isupper()]
    truth = "anything" in terms or tiled(text, wanted)
    if " and " in description:
        truth &= all(gram in text for gram in wanted)
        truth &= not any(term[4:] in text for term in terms if term.startswith("not "))
    return "true." if truth else "false."


def detour(facing, wall, east, north):
    if wall == "north":
        return turn(facing, "east") + MOVE * int(east) + "I turn left. " + MOVE * int(north)
    return turn(facing, "north") + MOVE * int(north) + "I turn right. " + MOVE * int(east)


def search(thing, seen):
    return re.search(rf"facing (\w+)\. *There is a {thing}\.", seen)[1] + "."


def ask(word):
    return f"Library, find {word}."


MINI = [(r"description: (.*); verify: (\w+)\.", verify)]
#: For each lesson, patterns for all that was heard in an exchange (turns are joined by "|") and what to say to them.
SCRIPTS = {
    "silence": [],
    "echo-character": [("(.)", str)],
    "echo-phrase": [("(.*)", str)],
    "say-words": [("say: (.*)", str)],
    "say-tidily": [("say:(.*)", lambda text: " ".join(text.split()))],
    "say-clauses": [("(.*)", lambda text: text.replace("say: ", ""))],
    "say-either": [(r"say: \w+ or (.*)", str)],
    "say-but-not": [(r"say: (\w+) or (\w+) but not (\w+)\.", lambda a, b, c: (a if b == c else b) + ".")],
    "silence-or-speech": [("Do say (.*)", str)],
    "spell-word": [(r"spell: (\w+)\.", lambda word: " ".join(word) + ".")],
    "spell-with": [(r"interleave: (\w+) by (.)\.", lambda word, mark: mark.join(word) + ".")],
    "initials": [(r".* of (.*)\?", lambda text: "".join(re.findall(r"\b\w", text)) + ".")],
    "repeat-twice": [(r"\w+ (.*) twice\.", "{0} and {0}.".format)],
    "repeat-by-digit": [(r"Repeat (\w+) (\d) .*", lambda word, n: f"{word}, " * (int(n) - 1) + f"{word}.")],
    "repeat-by-word": [(r"Chant (\w+) (\w+) .*", lambda word, n: f" {word}" * NUMBERS.index(n) + ".")],
    "next-letter": [(r".*: (.)\.", lambda letter: chr(ord(letter) + 1) + ".")],
    "reverse-letters": [(r"What is (\w+) .*", lambda word: word[::-1] + ".")],
    "reverse-words": [(r"reverse: (.*)\.", lambda text: " ".join(text.split()[::-1]) + ".")],
    "concatenate": [(r".*: (\w+) (.*)", "{}{}".format)],
    "weave": [(r".*: (\w+) (\w+)\.", lambda a, b: "".join(map(str.__add__, a, b)) + ".")],
    "union": [(r".*: (.*) with (\w+)\.", lambda text, word: f"{text}." if word in text.split() else f"{text} {word}.")],
    "exclude": [(r".*: (\w+) from (.*)\.", lambda word, text: " ".join(filter(word.__ne__, text.split())) + ".")],
    "same-or-different": [(r"Is (\w+) the same as (\w+)\?", lambda a, b: yes(a == b))],
    "name-the-pattern": [
        (
            r".* (\w+) (\w+) (\w+)\?",
            lambda a, b, c: "AAB." if a == b else "ABA." if a == c else "ABB." if b == c else "ABC.",
        )
    ],
    "odd-one-out": [(r".*: (.*)\?", lambda text: min(text.split(", "), key=text.split(", ").count) + ".")],
    "mixed-commands": [(r"(\w+): (\w+) (\w+)\.", lambda command, a, b: PAIR_COMMANDS[command].format(a, b))],
    "defined-synonyms": [(r".* (\w+); \w+: (\w+) (\w+)\.", lambda command, a, b: PAIR_COMMANDS[command].format(a, b))],
    "reverse-each": [(r"Mirror each of (.*)", lambda text: re.sub(r"\w+", lambda word: word[0][::-1], text))],
    "initials-of-mirrors": [(r".* of (.*)", lambda text: re.sub(r"\w*(\w)", r"\1", text))],
    "two-commands": [
        (r"Take (\w+), (\w+) it, then (\w+) it\.", lambda word, a, b: WORD_COMMANDS[b](WORD_COMMANDS[a](word)) + ".")
    ],
    "is-it-there": [(r"(.*)\. Have I a (\w+)\?", lambda text, thing: yes(thing in re.findall(r"\w+", text)))],
    "count-letters": [(r".* (\w+)\?", lambda word: f"{len(word)}.")],
    "count-words": [(r".*: (.*)", lambda text: NUMBERS[len(text.split())] + ".")],
    "count-one-kind": [(r"I see (.*)\. .* (\w+)\?", lambda text, kind: NUMBERS[text.split(", ").count(kind)] + ".")],
    "add-up": [(r"(\d+) \+ (\d+) =", lambda a, b: str(int(a) + int(b)))],
    "brackets": [(r"Is (\S+) balanced\?", lambda text: yes(balanced(text)))],
    "stated-colour": [(r".*This (\w+) is (\w+\.).* this \1\?", lambda _, colour: colour)],
    "list-by-colour": [(r"(.*) List the (\w+) .*", lambda text, c: " ".join(re.findall(rf"a {c} (\w+)", text)) + ".")],
    "turn": [(r"Turn (\w+\.)", "I turn {}".format)],
    "walk": [(r"Walk (\d) steps\.", lambda n: MOVE * int(n))],
    "step-aside": [(r"Step to the (\w+\.)", lambda side: f"I turn {side} {MOVE}")],
    "face-compass": [(r"You face (\w+)\. Now face (\w+)\.", turn)],
    "look": [(r".*\?", lambda: "I look."), (r".*\|There is (.*)", str)],
    "pick-up": [(r"Pick up the (\w+\.)", "I pick up the {}".format)],
    "give": [(r"Give me your (\w+\.)", "I give you a {}".format)],
    "fetch": [
        (r"Go (\d) [^|]* (\w+\.)", lambda n, thing: MOVE * int(n) + f"I pick up the {thing} I give you a {thing}")
    ],
    "count-carried": [("(.*)", lambda text: NUMBERS[text.count("Here") - text.count("back")] + ".")],
    "search": [(r".*\?", lambda: "I turn left. I look. " * 4), (r".* (\w+)\?\|(.*)", search)],
    "detour": [(r"You look (\w+), with a wall to the (\w+)\. Get (\d) east and (\d) north\.", detour)],
    "ask-library": [(r".* (\w+)\?", ask), (r".*\|(.*)", str)],
    "word-after": [(r".* (\w+)\?", ask), (r".* (\w+)\?\|.*\b\1\W+(\w+).*", lambda _, word: f"{word}.")],
    "in-the-books": [(r".* (\w+)\?", ask), (r".*\|(.*)", lambda text: yes(text != "Nothing found."))],
    "where-lives": [(r"Where does (\w+) live\?", ask), (r".*\|.* lives (.*)", str)],
    "two-lookups": [(r".* (\w+) dwell\?", ask), (r".* lives in (\w+)\.", ask), (r".* stands on (.*)", str)],
    "mini-repeat": MINI,
    "mini-or": MINI,
    "mini-and": MINI,
    "mini-not": MINI,
    "mini-produce": [(r"description: (.*);.*", lambda text: "".join(re.findall(r"(?<!not )\b[A-Z]+", text)) + ".")],
}


class Scripted(TurnTaker):
    def __init__(self, script):
        super().__init__()
        self.script, self.turns, self.said = script, [], ""

    def answer(self, heard):
        self.turns.append(heard)
        self.said = self.reply("|".join(self.turns))
        return self.said

    def reply(self, heard):
        for pattern, respond in self.script:
            if found := re.fullmatch(pattern, heard):
                return respond(*found.groups())
        return ""

    def judged(self, comment, right):
        self.note(self.turns[0], comment, right)
        self.turns = []

    def note(self, question, comment, right):
        """Solvers of secrets learn here."""


class Rote(Scripted):
    """Remembers the answer that `script`, a pattern, finds in each correction."""

    def __init__(self, pattern):
        super().__init__(pattern)
        self.known = {}

    def reply(self, heard):
        return self.known.get(heard, "")

    def note(self, question, comment, right):
        if not right:
            self.known[question] = re.search(self.script, comment)[1]


class Eliminating(Rote):
    """Tries the characters heard so far in turn, for each question or (if `script`) for all of them alike."""

    def __init__(self, one_answer):
        super().__init__(one_answer)
        self.heard, self.wrong = {}, set()

    def reply(self, heard):
        self.heard[heard] = None
        key = None if self.script else heard
        return self.known.get(key) or next((c for c in (heard, *self.heard) if (key, c) not in self.wrong), "")

    def note(self, question, comment, right):
        key = None if self.script else question
        if right:
            self.known[key] = self.said
        else:
            self.wrong.add((key, self.said))


class Translating(Rote):
    def reply(self, heard):
        return " ".join(self.known.get(word, "?") for word in heard.split("'")[1].split()) + "."

    def note(self, question, comment, right):
        if not right:
            self.known.update(zip(question.split("'")[1].split(), comment[4:-1].split(), strict=True))


class LearningSynonyms(Rote):
    def reply(self, heard):
        command, *words = re.findall(r"\w+", heard)
        return self.known.get(command, "").format(*words)

    def note(self, question, comment, right):
        command, *words = re.findall(r"\w+", question)
        if not right:
            self.known[command] = next(form for form in PAIR_COMMANDS.values() if form.format(*words) == comment[4:])


class Listening(Rote):
    def reply(self, heard):
        if told := re.fullmatch(r"Remember that (\w+) lies (.*)", heard):
            self.known[f"Where is {told[1]} hidden?"] = told[2]
        return super().reply(heard)


class Verifying(Rote):
    def reply(self, heard):
        thing, colour = heard[:-1].split()[2:]
        return yes(self.known.get(thing) == colour)

    def note(self, question, comment, right):
        if not right:
            self.known.update([question[:-1].split()[2:]])


SOLVERS = {name: (Scripted, script) for name, script in SCRIPTS.items()}
SOLVERS |= dict.fromkeys(
    ("colour-of", "owned-by", "which-thing", "colour-of-owned", "spell-the-colour"), (Rote, "No: (.*)")
)
SOLVERS |= dict.fromkeys(("digit-map-marked", "long-answers", "long-keys", "long-keys-and-answers"), (Rote, "(.*);"))
SOLVERS |= {
    "digit-map": (Rote, "(.)"),
    "noisy-feedback": (Rote, r"(\d\.);"),
    "word-map": (Rote, r"Wrong! (\S+)"),
    "next-number": (Rote, "It is (.*)"),
    "secret-character": (Eliminating, True),
    "secret-letter": (Eliminating, False),
    "secret-permutation": (Eliminating, False),
    "translate": (Translating, None),
    "synonyms": (LearningSynonyms, None),
    "told-earlier": (Listening, None),
    "verify-colour": (Verifying, None),
}


def solver(name):
    kind, script = SOLVERS[name]
    return kind(script)
