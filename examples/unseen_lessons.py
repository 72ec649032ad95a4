"""Lessons in other wordings, written to see how far the fast learner generalises. docs/results.md has the results.

ritornel school run --lesson examples/unseen_lessons.py
"""

from ritornel.school import Lesson, Question

ANIMALS = ["ant", "badger", "crow", "deer", "eel", "ferret", "goat", "heron", "ibis", "jackal", "koala", "lynx", "mole"]
TOWNS = ["Oslo", "Lima", "Cairo", "Quito", "Hanoi", "Riga", "Accra", "Sofia", "Dakar"]


class _Worded(Lesson):
    """After a mistake, one of `wordings` at random."""

    family = "unseen"
    wordings = ("{answer}",)

    def correct(self, answer: str, reply: str) -> str:
        return self.rng.choice(self.wordings).format(answer=answer, reply=reply, number=self.rng.randrange(100))

    def praise(self, answer: str) -> str:
        return self.rng.choice(["well done", "yes!", f"{answer}, exactly"])

    def words(self, fewest: int, most: int) -> list[str]:
        return [self.word() for _ in range(self.rng.randint(fewest, most))]


class Parrot(_Worded):
    wordings = ("*buzz* [{answer}] *buzz*",)

    def ask(self) -> Question:
        phrase = " ".join(self.words(1, 4))
        return Question(f"Polly, after me -- {phrase}", phrase)


class Sandwich(_Worded):
    wordings = ("That's not it; try {answer}!",)

    def ask(self) -> Question:
        bread, filling = self.words(2, 2)
        return Question(f"put {filling} inside {bread}?", f"{bread} {filling} {bread}")


class Surname(_Worded):
    wordings = ("ERR {number}: expected={answer} got={reply}",)

    def ask(self) -> Question:
        first, last = (word.capitalize() for word in self.words(2, 2))
        return Question(f"FILE {first} {last}", f"{last}, {first[0]}.")


class Address(_Worded):
    wordings = ("It should read {answer}, sorry.",)

    def ask(self) -> Question:
        user, place = self.words(2, 2)
        return Question(f"{user} works at {place}; mail?", f"{user}@{place}.org")


class Habitat(_Worded):
    facts = 7
    wordings = ("Hmm, no. {answer} is what I had in mind.", "Not {reply}. Think of {answer}.")

    def prepare(self) -> None:
        self.homes = dict(zip(self.rng.sample(ANIMALS, 7), self.rng.sample(TOWNS, 7), strict=True))

    def ask(self) -> Question:
        animal = self.rng.choice(list(self.homes))
        return Question(f"Tell me: where's the {animal} from?", self.homes[animal], fact=animal)


class Symbols(_Worded):
    facts = 5
    wordings = ("wrong / {answer}",)

    def prepare(self) -> None:
        self.names = dict(zip("#$%&@", self.words(5, 5), strict=True))

    def ask(self) -> Question:
        mark = self.rng.choice(list(self.names))
        return Question(f"name {mark}", self.names[mark] + ";", fact=mark)


class Grid(_Worded):
    facts = 9
    wordings = ("miss, it holds {answer}",)

    def prepare(self) -> None:
        self.cells = {(row, column): self.rng.choice(ANIMALS) for row in "ABC" for column in "123"}

    def ask(self) -> Question:
        cell = self.rng.choice(list(self.cells))
        return Question("cell {}{}:".format(*cell), self.cells[cell], fact=cell)


class Chatter(_Worded):
    facts = 5
    wordings = ("({number}) {answer}.",)

    def prepare(self) -> None:
        self.calls = dict(zip(self.rng.sample(ANIMALS, 5), self.words(5, 5), strict=True))

    def ask(self) -> Question:
        animal = self.rng.choice(list(self.calls))
        opening = self.rng.choice(["Well now,", "Quick:", "I wonder,", "Dear pupil,"])
        return Question(f"{opening} what does a {animal} say to {self.word()}?", self.calls[animal], fact=animal)


class Middle(_Worded):
    wordings = ("=> {answer} <=",)

    def ask(self) -> Question:
        words = self.words(3, 3)
        return Question("mid({})".format(",".join(words)), words[1])


class DropLast(_Worded):
    wordings = ("I wanted `{answer}`",)

    def ask(self) -> Question:
        words = self.words(2, 5)
        return Question(f"pop | {' | '.join(words)}", " | ".join(words[:-1]))


class Stutter(_Worded):
    wordings = ("nah its {answer} ok",)

    def ask(self) -> Question:
        word = self.word()
        return Question(f"nervously: {word}", f"{word[0]}-{word[0]}-{word}")


class Rhyme(_Worded):
    yes_no = True
    wordings = ("Wrong - the answer was {answer}.",)

    def ask(self) -> Question:
        first, second = self.words(2, 2)
        if self.rng.random() < 0.5:
            second = second[:-2] + first[-2:]
        return Question(f"do {first} and {second} rhyme", "they do" if first[-2:] == second[-2:] else "never")


class Repeats(_Worded):
    yes_no = True
    wordings = ("{reply}? no: {answer}",)

    def ask(self) -> Question:
        words = self.rng.sample(ANIMALS, self.rng.randint(3, 5))
        if self.rng.random() < 0.5:
            words[-1] = words[0]
            self.rng.shuffle(words)
        return Question(f"any twins in {' '.join(words)} ?", "1" if len(set(words)) < len(words) else "0")


class Bigger(_Worded):
    yes_no = True
    wordings = ("incorrect ({answer})",)

    def ask(self) -> Question:
        first, second = self.rng.sample(range(500), 2)
        return Question(f"{first} > {second}", "TRUE" if first > second else "FALSE")


class Tally(_Worded):
    wordings = ("Count again, there are {answer} of them.",)

    def ask(self) -> Question:
        count = self.rng.randint(1, 12)
        return Question(f"how many: {'*' * count}", str(count))


class Alphabetical(_Worded):
    wordings = ("no no no... {answer}",)

    def ask(self) -> Question:
        words = self.rng.sample(ANIMALS, self.rng.randint(2, 5))
        return Question(f"Put in order: {', '.join(words)}!", " < ".join(sorted(words)))


class NoVowels(_Worded):
    wordings = ("correction:{answer}",)

    def ask(self) -> Question:
        word = self.word() + self.word()
        return Question(f"txt {word} pls", "".join(letter for letter in word if letter not in "aeiou"))


class WhoDidIt(_Worded):
    wordings = ("Listen better. It was {answer}.",)

    def ask(self) -> Question:
        giver, taker, thing = self.rng.sample(ANIMALS, 3)
        asked, answer = self.rng.choice([("Who gave", giver), ("Who got", taker), ("What was", thing)])
        return Question(f"The {giver} gave the {taker} a {thing}. {asked} it?", f"the {answer}")


class Analogy(_Worded):
    wordings = ("~{answer}~",)

    def ask(self) -> Question:
        first, second, ending = self.word(), self.word(), self.word()[:2]
        return Question(f"{first} : {first}{ending} :: {second} : ?", second + ending)


class FlipBits(_Worded):
    wordings = ("0 points, {answer} was right",)

    def ask(self) -> Question:
        bits = "".join(self.rng.choices("01", k=self.rng.randint(3, 8)))
        return Question(f"NOT {bits}", bits.translate(str.maketrans("01", "10")))


class Previous(_Worded):
    fresh = False
    wordings = ("You forget: {answer}",)

    def prepare(self) -> None:
        self.last = "nothing"

    def ask(self) -> Question:
        answer, self.last = self.last, self.word()
        return Question(f"New word {self.last}. Old word?", answer)


class Substitute(_Worded):
    wordings = ('Should be "{answer}"; you wrote "{reply}".',)

    def ask(self) -> Question:
        words, new = self.rng.sample(ANIMALS, 4), self.word()
        old = self.rng.choice(words)
        return Question(f"s/{old}/{new}/ {' '.join(words)}", " ".join(new if word == old else word for word in words))


class Article(_Worded):
    facts = 13
    wordings = ("We say {answer}.",)

    def ask(self) -> Question:
        animal, colour = self.deal(ANIMALS), self.word()
        return Question(
            f"{animal} + {colour}", f"{'an' if animal[0] in 'aei' else 'a'} {animal} in {colour}", fact=animal
        )


class RunLengths(_Worded):
    wordings = ("answer {answer} end",)

    def ask(self) -> Question:
        runs = [(letter, self.rng.randint(1, 4)) for letter in self.rng.sample("abcdef", self.rng.randint(2, 4))]
        return Question("pack " + "".join(c * n for c, n in runs), "".join(f"{c}{n}" for c, n in runs))
