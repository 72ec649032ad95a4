"""Random languages of commands, with an interpreter of their own that shares no code with the library's."""

import random

WORDS = ["mip", "tor", "gax", "selu", "vonk", "brel", "nuz", "pold", "quim", "yef", "hask", "dro"]
COLOURS = ["TEAL", "PLUM", "RUST", "LIME", "GOLD", "JADE"]


class Language:
    """Plain words, and function words in order from the loosest, each with its form and its template."""

    def __init__(self, seed, plain=4, functions=3, forms=("x w", "x w y", "w x")):
        self.rng = rng = random.Random(seed)
        words = rng.sample(WORDS, plain + functions)
        self.plain = dict(zip(words[:plain], rng.sample(COLOURS, plain), strict=True))
        self.functions = {}
        for word in words[plain:]:
            form = rng.choice(forms)
            template = list("xy" if form == "x w y" else "xx")
            template += rng.choices(template, k=rng.randint(0, 2))
            rng.shuffle(template)
            self.functions[word] = form, template

    def meaning(self, phrase):
        for word, (form, template) in self.functions.items():
            if form == "x w" and phrase[-1] == word:
                parts = {"x": phrase[:-1]}
            elif form == "w x" and phrase[0] == word:
                parts = {"x": phrase[1:]}
            elif form == "x w y" and word in phrase:
                parts = {"x": phrase[: phrase.index(word)], "y": phrase[phrase.index(word) + 1 :]}
            else:
                continue
            return [colour for variable in template for colour in self.meaning(parts[variable])]
        (word,) = phrase
        return [self.plain[word]]

    def phrase(self, functions):
        """With these function words, nested at random."""
        if not functions:
            return [self.rng.choice(list(self.plain))]
        word, *rest = self.rng.sample(functions, len(functions))
        form = self.functions[word][0]
        if form == "x w y":
            cut = self.rng.randint(0, len(rest))
            return [*self.phrase(rest[:cut]), word, *self.phrase(rest[cut:])]
        return [*self.phrase(rest), word] if form == "x w" else [word, *self.phrase(rest)]

    def pair(self, functions):
        phrase = self.phrase(functions)
        return " ".join(phrase), " ".join(self.meaning(phrase))

    def pairs(self, count, fewest, most):
        """Each with between so many function words."""
        sizes = [self.rng.randint(fewest, most) for _ in range(count)]
        return [self.pair(self.rng.choices(list(self.functions), k=size)) for size in sizes]

    def lesson(self):
        """Fifteen pairs for seven words: each plain word alone, each function word twice, and five that mix them."""
        simple = [self.pair([word]) for word in self.functions for _ in range(2)]
        return [*self.plain.items(), *simple, *self.pairs(5, 2, 3)]
