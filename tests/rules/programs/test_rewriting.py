"""The search for rewriting rules, without the table round it."""

import random

import pytest
from rules.programs.planted_languages import Language

from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.rewriting.evidence import Pair
from ritornel.rules.programs.rewriting.grammar import NO_VARIABLE, PHRASE, Grammar, Rule
from ritornel.rules.programs.rewriting.learning import learn
from ritornel.rules.programs.rewriting.rivals import with_rivals
from ritornel.rules.programs.rewriting.search import shortest_grammars
from ritornel.rules.programs.rewriting.words import describe_rule, uses

DRUMS = {
    "bo": "BASS",
    "ti": "HAT",
    "ka": "SNARE",
    "lu": "TOM",
    "bo ren": "BASS BASS",
    "ka ren": "SNARE SNARE",
    "bo mek ti": "HAT BASS HAT",
    "lu mek ka": "SNARE TOM SNARE",
    "ti osh ka": "SNARE HAT",
    "bo osh lu": "TOM BASS",
    "ti ren osh bo": "BASS HAT HAT",
    "ka osh lu ren": "TOM TOM SNARE",
    "bo mek ka ren": "SNARE SNARE BASS SNARE SNARE",
    "ti mek bo osh ka": "SNARE BASS HAT BASS",
    "lu osh ka mek ti": "HAT SNARE HAT TOM",
}


def pairs_of(texts):
    return [Pair(tuple(phrase.split()), tuple(meaning.split())) for phrase, meaning in texts]


def said(grammar, phrase):
    meaning = grammar.meaning(tuple(phrase.split()))
    return meaning and " ".join(meaning)


def rules_of(grammar):
    return [describe_rule(rule) for rule in grammar.rules]


def test_seven_words_are_learned_from_fifteen_pairs():
    grammar = learn(pairs_of(DRUMS.items())).grammars[0]
    assert rules_of(grammar)[:4] == ["x osh y → y x", "x mek y → y x y", "x ren → x x", "bo → BASS"]
    assert said(grammar, "lu ren mek ti osh bo ren ren") == "BASS BASS BASS BASS HAT TOM TOM HAT"
    assert uses(grammar, [("bo", "ren", "ren")]) == {grammar.rules[2]: 2, grammar.rules[3]: 1}


@pytest.mark.parametrize("phrase", ["", "ren", "bo osh", "bo ti", "bo osh osh ti", "zu ren", "bo" + " ren" * 30])
def test_what_is_no_phrase_of_the_language_or_too_long_has_no_meaning(phrase):
    assert said(learn(pairs_of(DRUMS.items())).grammars[0], phrase) is None


@pytest.mark.parametrize("seed", range(15))
def test_a_planted_language_is_recovered(seed):
    language = Language(seed, plain=6, functions=4)
    grammar = learn(pairs_of(language.pairs(80, 1, 4))).grammars[0]
    for phrase, meaning in language.pairs(100, 0, 6):
        assert said(grammar, phrase) == meaning


@pytest.mark.parametrize("seed", range(15))
def test_what_fifteen_pairs_leave_open_is_disputed_by_a_rival(seed):
    language = Language(seed)
    learned = learn(pairs_of(language.lesson()))
    best, *others = with_rivals(learned.grammars, learned.fitted, 8)
    tests = language.pairs(100, 1, 3)
    sure = [(text, meaning) for text, meaning in tests if all(said(one, text) == said(best, text) for one in others)]
    assert len(sure) > 60
    assert all(said(best, text) == meaning for text, meaning in sure)


def test_words_side_by_side_and_a_word_that_means_nothing():
    texts = {"go": "", "hop": "H", "up": "U", "down": "D", "hop up": "U H", "go up": "U", "go down": "D"}
    texts |= {"hop down": "D H", "hop up again": "U H U H", "go down again": "D D", "hop again": "H H"}
    rules = rules_of(learn(pairs_of(texts.items())).grammars[0])
    assert rules[:2] == ["x again → x x", "x y → y x"]
    assert "go → (nothing)" in rules


def test_a_rule_may_give_words_of_its_own_and_group_from_the_left():
    def postfix(words):
        return words[0].upper() if len(words) == 1 else f"{postfix(words[:-2])} {words[-1].upper()} {words[-2].upper()}"

    rng = random.Random(0)
    phrases = []
    for _ in range(30):
        phrases.append([rng.choice("abc")])
        for _ in range(rng.randint(0, 3)):
            phrases[-1] += [rng.choice(["plus", "minus"]), rng.choice("abc")]
    grammar = learn(pairs_of((" ".join(words), postfix(words)) for words in phrases)).grammars[0]
    assert said(grammar, "a minus b plus c minus a minus b plus b") == "A B MINUS C PLUS A MINUS B MINUS B PLUS"


def test_a_word_shown_once_alone_works_everywhere():
    new = pairs_of([("zu", "RIDE")])
    together = learn(pairs_of(DRUMS.items()) + new).grammars[0]
    afterwards = learn(new, known=learn(pairs_of(DRUMS.items())).grammars[0]).grammars[0]
    for grammar in together, afterwards:
        assert said(grammar, "bo osh zu mek zu ren") == "RIDE RIDE RIDE RIDE RIDE BASS"


def test_a_slip_is_set_aside():
    slip = pairs_of([("lu ren osh ti", "HAT TOM BASS")])
    learned = learn(pairs_of(DRUMS.items()) + slip)
    assert set(learned.fitted) == set(pairs_of(DRUMS.items()))
    assert said(learned.grammars[0], "lu ren osh ti") == "HAT TOM TOM"


@pytest.mark.parametrize("target", [sorted, lambda words: words[:2], lambda words: [str(len(words))]])
def test_pairs_that_are_no_such_language_are_given_up_at_once(target):
    rng = random.Random(0)
    phrases = [rng.choices("abcdefg", k=rng.randint(2, 8)) for _ in range(60)]
    pairs = [Pair(tuple(words), tuple(target(words))) for words in phrases]
    meter = Meter(1e8)
    assert shortest_grammars(pairs, None, 1000, meter) == []
    assert meter.spent < 1e6
    assert learn(pairs) is None


def test_words_that_never_recur_are_not_learned_by_rote():
    assert learn(pairs_of([("Ada Byron", "Byron Ada"), ("Kurt Weill", "Weill Kurt"), ("Li Bai", "Bai Li")])) is None


def test_a_word_that_looks_like_the_notation_is_quoted():
    grammar = Grammar([Rule(PHRASE, "x", NO_VARIABLE, (0, "y", "→", "two words"))])
    assert rules_of(grammar) == ['x "x" → x "y" "→" "two words"']


def test_more_rules_with_variables_than_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("ritornel.rules.programs.rewriting.learning._MOST_OPERATORS", 2)
    assert learn(pairs_of(DRUMS.items())) is None


def test_many_long_rules_are_found_by_the_hasty_search():
    texts = [(f"{word} times{n}", f"{word.upper()} " * n) for word in "abc" for n in range(2, 11)]
    grammar = learn(pairs_of([("a", "A"), ("b", "B"), ("c", "C"), *texts])).grammars[0]
    assert said(grammar, "b times7 times10") == " ".join("B" * 70)


def test_words_that_stand_in_the_same_places_bind_alike():
    """No example shows whether `thrice` binds more tightly than `loud`, but many show it of `twice`."""
    sounds = ["bo", "ka", "ti", "mu", "ra", "so"]
    rules = [Rule(PHRASE, "then", PHRASE, (0, 1)), Rule(PHRASE, "twice", NO_VARIABLE, (0, 0))]
    rules += [Rule(PHRASE, "thrice", NO_VARIABLE, (0, 0, 0)), Rule(NO_VARIABLE, "loud", PHRASE, ("!", 0))]
    grammar = Grammar([*rules, *(Rule(NO_VARIABLE, sound, NO_VARIABLE, (sound.upper(),)) for sound in sounds)])
    clauses = [f"{sound}{times}" for sound in sounds for times in ("", " twice", " thrice")]
    clauses += [f"loud {sound}{times}" for sound in sounds for times in ("", " twice")]
    texts = [*clauses, *(f"{first} then {second}" for first in clauses for second in clauses)]

    def answers(texts):
        pairs = pairs_of([(text, said(grammar, text)) for text in texts])
        return {said(one, "loud bo thrice") for one in with_rivals(learn(pairs).grammars, pairs, 8)}

    assert answers(texts) == {"! BO ! BO ! BO"}
    assert answers(texts[:30] + texts[30::41]) == {"! BO ! BO ! BO", "! BO BO BO"}
