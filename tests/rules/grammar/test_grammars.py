import itertools
import json
import pickle
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from consumers import CONSUMERS
from helpers import predictor_of

import ritornel
from ritornel.core.brackets import opening_sets
from ritornel.data.vocabulary import END
from ritornel.rules.grammar import recogniser
from ritornel.rules.grammar.law import GrammarLaw
from ritornel.rules.grammar.learning import learned_syntax
from ritornel.rules.grammar.words import words_of

EXAMPLES = Path(__file__).parents[3] / "examples"
WORDS = re.findall(r"\w+", "the quick brown fox jumps over a lazy dog while we wait for more news from home")


def law_of(texts):
    return GrammarLaw(learned_syntax(texts))


def keeps(law, text):
    return law.after_all(law.start(), [*text, END]) is not None


def name(rng):
    return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(3, 7)))


def prose(rng):
    return " ".join(rng.choices([*WORDS, "(sic", "it's", "2:1", "50%,"], k=rng.randint(3, 8)))


def json_value(rng, depth=0):
    kind = rng.randrange(2) if depth == 0 else rng.randrange(2 if depth > 3 else 0, 5)
    if kind == 0:
        return {name(rng): json_value(rng, depth + 1) for _ in range(rng.randint(0, 5))}
    if kind == 1:
        return [json_value(rng, depth + 1) for _ in range(rng.randint(0, 5))]
    return rng.choice([True, False, None, rng.randint(-99, 999), 0.25, prose(rng), f'"{prose(rng)}]\n'])


def json_file(rng):
    return json.dumps(json_value(rng), indent=rng.choice([None, 2, 4])) + "\n"


def element(rng, depth=0):
    tag = name(rng)
    start = tag + "".join(f' {name(rng)}="{prose(rng)}"' for _ in range(rng.randint(0, 2)))
    if depth and rng.random() < 0.3:
        return f"<{start}/>"
    parts = [element(rng, depth + 1) for _ in range(rng.randint(0, 3) if depth < 3 else 0)]
    parts += rng.sample([prose(rng), f"<!-- {prose(rng)} <b> -->", "this &amp; that"], rng.randint(0, 2))
    rng.shuffle(parts)
    return f"<{start}>" + "\n".join(parts) + f"</{tag}>"


def xml_file(rng):
    return rng.choice(["", '<?xml version="1.0"?>\n']) + element(rng) + "\n"


def is_valid(parse, text):
    try:
        parse(text)
    except (ValueError, SyntaxError, LookupError):
        return False
    return True


def folder_of(make, folder):
    rng = random.Random(0)
    for number in range(40):
        (folder / f"{number}.dat").write_text(make(rng))
    return folder


@pytest.fixture(scope="module")
def xml(tmp_path_factory):
    return ritornel.train(folder_of(xml_file, tmp_path_factory.mktemp("xml")), per_file=True, threads=1)


@pytest.fixture(scope="module")
def menus():
    return ritornel.train(EXAMPLES / "menus", per_file=True, threads=1)


@pytest.mark.parametrize("seed", range(12))
def test_a_planted_grammar_is_recovered_exactly(seed):
    rng = random.Random(seed)
    opener, closer = rng.choice([("(", ")"), ("[", "]"), ("{", "}"), ("begin ", " end")])
    separator, operator, prefix = rng.sample([",", ";", "+", "*", "|", "~"], 3)
    may_be_empty = len(opener) == 1 and rng.random() < 0.5

    def term(depth):
        if depth > 3 or rng.random() < 0.55:
            return rng.choice(["", "", prefix]) + str(rng.randint(1, 500))
        return opener + separator.join(run(depth + 1) for _ in range(rng.randint(not may_be_empty, 3))) + closer

    def run(depth):
        return operator.join(term(depth) for _ in range(rng.choice([1, 1, 2, 3])))

    def is_sentence(tokens):
        """By reducing the innermost brackets, which are written as < and >."""
        marks = {opener: "<", closer: ">", separator: "s", operator: "o", prefix: "p", "7": "n"}
        text = re.sub("p?n+", "t", "".join(marks[token] for token in tokens))
        inside = f"<(t([os]t)*){'?' if may_be_empty else ''}>"
        while re.search(inside, text):
            text = re.sub(inside, "t", text)
        return re.fullmatch("t(ot)*", text) is not None

    law = law_of([run(0) for _ in range(200)])
    alphabet = [opener, closer, separator, operator, prefix, "7"]
    for tokens in itertools.chain.from_iterable(itertools.product(alphabet, repeat=size) for size in range(6)):
        assert keeps(law, "".join(tokens)) == is_sentence(tokens), tokens


def test_it_prints_what_a_programmer_would_write():
    rng = random.Random(0)
    assert law_of([json_file(rng) for _ in range(40)]).explain().summary[2:6] == [
        "start: value",
        'brackets: "[" (value ("," value)*)? "]"',
        'braces: "{" (STRING ":" value ("," STRING ":" value)*)? "}"',
        'value: braces | brackets | NUMBER | STRING | "false" | "null" | "true"',
    ]


@pytest.mark.parametrize(("make", "parse"), [(json_file, json.loads), (xml_file, ElementTree.fromstring)])
def test_it_agrees_with_the_real_parser_on_files_and_their_damage(make, parse, tmp_path):
    model = ritornel.train(folder_of(make, tmp_path), per_file=True, threads=1)
    rng = random.Random(1)
    texts = [make(rng) for _ in range(60)]
    assert model.check(list(map(list, texts))).valid.all()
    damaged = []
    for text in texts * 3:
        place = rng.choice([place for place, mark in enumerate(text) if mark in '<>/="{}[],'])
        damaged.append(text[:place] + rng.choice(["", *'<>="{],']) + text[place + 1 :])
    invalid = [list(text) for text in damaged if not is_valid(parse, text)]
    assert len(invalid) > 100
    assert model.check(invalid).valid.sum() <= 1
    assert sum(is_valid(parse, "".join(sample)) for sample in model.generate(count=20, seed=0)) >= 19


def test_closing_tags_match_for_names_never_seen(xml):
    table = xml.check(list(map(list, ["<Größe><x1/></Größe>", "<ab>\n<c></c></ac>", "<ab></a>", "<a></ab>"])))
    assert table.valid.tolist() == [True, False, False, False]
    assert table.reason[1] == (
        "The grammar expects “b”, the rest of the name that opened this element, but it has “c” at line 2, column 11."
    )


def test_the_words_of_a_declaration_and_the_order_of_content_are_free(xml):
    texts = ['<?xml-sheet href="a"?><a/>', "<a><b/><b/><b/><b/><b/><b/>late text</a>", '<?xml version"1.0"?><a/>']
    assert xml.check(list(map(list, texts))).valid.tolist() == [True, True, False]


def test_matching_names_are_refused_in_an_export(xml, tmp_path):
    with pytest.raises(ritornel.InputError, match=r"matching names cannot be said exactly as \.lark"):
        xml.explain(output=tmp_path / "xml.lark")


@pytest.mark.parametrize("suffix", [".lark", ".gbnf"])
def test_an_export_accepts_just_what_check_accepts(menus, suffix, tmp_path):
    menus.explain(output=tmp_path / f"menus{suffix}")
    accepts = CONSUMERS[suffix]((tmp_path / f"menus{suffix}").read_text())
    text = 'menu "é\\" { # "}\n item "" = item(-1.5, "\U0001f600");separator ;}# end'
    rng = random.Random(0)
    texts = [text]
    for place in rng.choices(range(len(text)), k=80):
        texts.append(text[:place] + rng.choice(["", *'"\\#\n\0 {;e1é']) + text[place + rng.randrange(2) :])
    verdicts = menus.check(list(map(list, texts))).valid.tolist()
    assert verdicts[0]
    assert 20 < sum(verdicts) < 60
    assert list(map(accepts, texts)) == verdicts


def test_what_is_expected_is_just_what_a_step_takes(xml):
    (law,) = predictor_of(xml).rule.laws
    place = law.start()
    for character in '<?xml version="1.0"?><ab c="&amp;"><!-- - --><d/>é</ab >':
        for symbol in [*'<>/ab "&;-é\0', END, 999]:
            assert (symbol in law.expected(place)) == (law.step(place, symbol) is not None)
        place = law.step(place, character)


def test_a_stored_model_scores_alike_and_quotes_no_stretch_of_its_files(menus, tmp_path):
    menus.save(tmp_path / "model")
    scores = menus.score(EXAMPLES / "broken.menu").surprisal
    assert np.isfinite(scores).all()
    for copy in ritornel.load(tmp_path / "model"), pickle.loads(pickle.dumps(menus)):
        np.testing.assert_allclose(copy.score(EXAMPLES / "broken.menu").surprisal, scores, atol=1e-5)
    stored = json.dumps(predictor_of(menus).config())
    assert not any(words in stored for words in ("toolbar", "Recent", "delete_table"))
    assert menus.predict('menu "a" { item', top=200).probability.sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "rule",
    [["name", "absent"], ["series", "a", ["name", "start"], "b"], ["repeat", ["repeat", "a", 9999, 9999], 99, 99]],
)
def test_a_damaged_grammar_is_refused(rule):
    syntax = {"rules": [["start", rule]], "tokens": [], "brackets": []}
    with pytest.raises(ValueError, match="its grammar"):
        GrammarLaw.restore(None, {"syntax": syntax, "lowercase": False})


def test_depth_is_bounded_only_by_the_stated_limit(menus, monkeypatch):
    deep = list('menu "a" {' * 5000 + "}" * 5000)
    assert menus.check([deep]).valid.all()
    monkeypatch.setattr(recogniser, "DEEPEST", 4999)
    with pytest.raises(ritornel.InputError, match="nest over 4,999 deep"):
        menus.check([deep])


def test_a_rich_language_keeps_its_frame():
    rng = random.Random(0)

    def run():
        pieces = [name(rng), name(rng), "12", *(f"{mark}{name(rng)}" for mark in "#.%+>~!@$^&=?")]
        pieces.append("".join(rng.sample("#.%+>~!@$^&=?", 3)))
        return " ".join(rng.choices(pieces, [30, 30, 10, 9, 9, *[0.7] * 11, 0.5], k=rng.randint(1, 5)))

    def sheet():
        blocks = ("".join(f"  {name(rng)}: {run()};\n" for _ in range(rng.randint(1, 4))) for _ in range(8))
        return "".join(f"{run()} {{\n{block}}}\n" for block in blocks)

    law = law_of([sheet() for _ in range(40)])
    assert all(keeps(law, sheet()) for _ in range(50))
    assert keeps(law, "a { b: 1 / 2; c { d: e } }")
    assert not any(
        keeps(law, text) for text in ["just some words", "a { b c; }", "a { b: c; d }", "a { b: c; ", "a { : c; }"]
    )


@pytest.mark.parametrize(
    "line",
    [
        lambda rng: f"({rng.randint(100, 999)}) 555-{rng.randint(1000, 9999)}",
        lambda rng: f"Jun  {rng.randint(1, 9)} sshd[{rng.randint(1, 999)}]: ({name(rng)} [{name(rng)}]) left",
        lambda rng: f"10:{rng.randint(10, 59)}:07 got " + rng.choice(["(a)", "(a (b))", "(a (b (c)))"]),
        prose,
        name,
    ],
)
def test_flat_values_get_no_grammar(line):
    rng = random.Random(0)
    assert learned_syntax([line(rng) for _ in range(100)]) is None


def option(rng):
    return rng.choice(["-v", f"-n {rng.randint(1, 99)}", f"--out {name(rng)}", f"--tag x{rng.randint(0, 999)}"])


def command(rng):
    return " ".join([rng.choice(["push", "pull"]), *(option(rng) for _ in range(rng.randint(1, 6))), name(rng) + ".db"])


def formula(rng, depth=0):
    """Only what stands in brackets is ever subtracted."""
    kinds = [name(rng)[:2], str(rng.randint(1, 99)), "pi", *([None] if depth < 3 else [])]
    operands = [own or f"({formula(rng, depth + 1)})" for own in rng.choices(kinds, k=rng.randint(1, 4))]
    return "".join(operand + rng.choice("*/+-" if depth else "*/+") for operand in operands)[:-1]


def statement(rng, depth=0):
    """With no space after a keyword."""
    simple = f"{rng.choice('abcdefghijklmn')}={rng.randint(0, 99)};"
    if depth > 3 or rng.random() < 0.3:
        return simple
    inner = statement(rng, depth + 1)
    return rng.choice(["loop" + inner, "loop" + simple, "{" + inner + statement(rng, depth + 1) + "}"])


def page(rng, depth=0):
    tag = rng.choice(["div", "p", "em"])
    nests = [depth < 3 and rng.random() < 0.3 for _ in range(rng.randint(1, 5))]
    parts = [page(rng, depth + 1) if own else rng.choice(["<br>", "<br>hi"]) for own in nests]
    return f"<{tag}>{''.join(parts)}</{tag}>"


def trained_on_lines(make, folder, count=100):
    rng = random.Random(0)
    lines = [make(rng) for _ in range(count)]
    (folder / "lines.txt").write_text("\n".join(lines) + "\n")
    return ritornel.train(folder / "lines.txt", threads=1), lines


@pytest.mark.parametrize(
    ("make", "valid", "invalid"),
    [
        (command, ["pull -v -v --tag x0 a.db"], ["pull -n a.db", "push --tag 7 a.db", "-v a.db"]),
        (formula, ["a-b", "a*b-1", "((pi))"], ["a+*b", "()", "a-"]),
        (statement, ["looplooploopz=1;"], ["loop", "ab=1;", "{a=1;loop}"]),
        (page, ["<p>" + "<br>" * 50 + "</p>"], ["<p><em>hi</p>", "<p>hi</em>"]),
    ],
)
def test_lines_get_a_grammar_that_takes_new_ones(make, valid, invalid, tmp_path):
    model, _ = trained_on_lines(make, tmp_path)
    assert model.explain()["kind"] == "grammar"
    rng = random.Random(1)
    texts = [*(make(rng) for _ in range(100)), *valid]
    assert list(itertools.compress(texts, ~model.check(list(map(list, texts))).valid)) == []
    assert not model.check(list(map(list, invalid))).valid.any()


def test_samples_of_lines_are_new_and_keep_to_more_than_the_rule_says(tmp_path):
    model, lines = trained_on_lines(command, tmp_path)
    model.save(tmp_path / "model")
    samples = ["".join(sample) for sample in ritornel.load(tmp_path / "model").generate(count=60, seed=0)]
    usual = r"pu(sh|ll)( -v| -n [1-9][0-9]?| --out [a-z]{3,7}| --tag x[0-9]{1,3})+ [a-z]{3,7}\.db"
    assert [sample for sample in samples if not re.fullmatch(usual, sample)] == []
    assert len(set(samples) - set(lines)) == 60
    stored = json.dumps(predictor_of(model).config())
    assert not any(line.split()[-1][:-3] in stored for line in lines if len(line.split()[-1]) > 8)


@pytest.mark.parametrize("make", [lambda rng: json.dumps(json_value(rng)), lambda rng: element(rng).replace("\n", "")])
def test_a_text_file_may_have_a_document_on_each_line(make, tmp_path):
    model, lines = trained_on_lines(make, tmp_path, count=60)
    assert model.explain()["kind"] == "grammar"
    (tmp_path / "new.txt").write_text(f"{lines[0]}\n{lines[1]}\n{max(lines, key=len)[:-1]}\n")
    assert model.check(tmp_path / "new.txt").valid.tolist() == [True, True, False]


def test_the_habits_of_arrays_are_no_law_and_only_the_own_quote_is_escaped():
    rng = random.Random(0)

    def file():
        lists = [[prose(rng) + '"'] * rng.randint(0, 4), [{"a": 1}] * rng.randint(1, 3), [[1]], [1, 2]]
        return json.dumps({name(rng): rng.choice([*lists, 7, "s", {}]) for _ in range(9)}, indent=2)

    law = law_of([file() for _ in range(40)])
    assert all(keeps(law, text) for text in ['{"a":[[1,2],[3]]}', '[1,"x",{}]', '["\\n"]'])
    assert not keeps(law, """["it\\'s"]""")


def test_a_bracket_of_a_list_may_be_empty_though_none_was():
    rng = random.Random(0)

    def entries(depth):
        return {
            name(rng): entries(depth + 1) if rng.random() < 0.3 - depth / 9 else 1 for _ in range(rng.randint(1, 6))
        }

    assert keeps(law_of([json.dumps(entries(0), indent=2) for _ in range(40)]), '{"a": {}}')


def test_samples_have_only_the_usual_declaration(tmp_path):
    def file(rng):
        prologs = ['<?xml version="1.0"?>', '<?xml version="1.0" ?>\n<!DOCTYPE a SYSTEM "a.dtd">', "<!-- a b c -->"]
        return rng.choice(prologs) + "\n" + element(rng) + "\n"

    model = ritornel.train(folder_of(file, tmp_path), per_file=True, threads=1)
    assert sum(is_valid(ElementTree.fromstring, "".join(own)) for own in model.generate(count=20, seed=0)) >= 19
    assert model.check([list("<!DOCTYPE a [<!ENTITY d 'e'>]><a b='c'><?f?></a>")]).valid.all()


def test_a_declaration_keeps_to_its_settings(xml):
    good = ['<?xml version="1.1" standalone="no"?><a/>', "<?any thing?><a/><?more?>"]
    bad = ['<?xml version="1>0"?><a/>', '<?xml version SYSTEM "1.0"?><a/>', '<a b="<"/>', "<a/><b/>"]
    assert xml.check(list(map(list, good + bad))).valid.tolist() == [True] * len(good) + [False] * len(bad)


def test_several_keywords_may_share_a_closer():
    lines = ["if do end", "for if do end end", "for end", "do"]
    numbers = {"if": 0, "for": 1, "do": 2, "end": 3}
    ids = np.array([numbers[word] for line in lines for word in line.split()])
    offsets = np.cumsum([0, *(len(line.split()) for line in lines)])
    assert list(opening_sets(ids, offsets, 3, range(3))) == [[0, 1]]


def test_plain_sentences_are_no_commands():
    sentences = (EXAMPLES / "sentences.txt").read_text().splitlines()
    assert learned_syntax(sentences) is None


def test_values_made_of_recurring_parts_are_no_commands():
    rng = random.Random(0)
    parts = ["lib", "python", "node", "ruby", "dev", "common", "data", "utils", "core", "x", "q", "z", "k", "f", "7"]
    names = ["".join(rng.sample(parts, rng.randint(2, 5))) + f"-{rng.randrange(20)}" for _ in range(100)]
    assert learned_syntax(names) is None


def test_a_word_is_no_character_of_a_grammar(xml):
    assert xml.check([["<a>", "</a>"]]).broke_at.tolist() == [1]
    assert xml.score([["<a>", "</a>"]]).surprisal.max() < float("inf")


def test_a_comma_that_ends_no_example_ends_nothing():
    rng = random.Random(0)

    def record(depth=0):
        values = [record(depth + 1) if depth < 2 and rng.random() < 0.3 else "7" for _ in range(rng.randint(1, 9))]
        return "{" + ",\n".join(f"{name(rng)} = {rng.choice(['', '', '!'])}{value}" for value in values) + "}"

    law = law_of([record() for _ in range(40)])
    assert [keeps(law, text) for text in ("{a = 1}", "{}", "{a = 1,}")] == [True, True, False]


def test_one_rare_word_makes_no_names_of_a_few_keywords():
    rng = random.Random(0)
    files = [{name(rng): [name(rng), prose(rng)], "size": number} for number in range(40)]
    for file, constant in zip(files, [True, True, True, True, False, False, False, None], strict=False):
        file["kept"] = constant
    law = law_of([json.dumps(file, indent=2) for file in files])
    assert [keeps(law, f'{{"a": [], "b": {word}}}') for word in ("null", "true", "tru")] == [True, True, False]


def test_the_end_of_a_tag_begins_no_comment():
    rng = random.Random(0)
    icons = [f'<icon {name(rng)}="{number}"><path d="{prose(rng)}"/></icon>\n' for number in range(30)]
    icons += [f'<icon><g {name(rng)}="1"><path d="1"/>\n<dot r="2"/></g></icon>\n' for _ in range(10)]
    law = law_of(icons)
    assert keeps(law, "<icon><a/><b/></icon>\n")
    assert not keeps(law, '<icon a="1"><path d="1"/><<< &&& </icon>\n')


def test_records_of_one_line_get_a_grammar():
    rng = random.Random(0)
    law = law_of([json.dumps({name(rng): prose(rng) for _ in range(rng.randint(2, 4))}) for _ in range(60)])
    assert [keeps(law, text) for text in ('{"a": "b", "c": "d"}', '{"a": b", "c": "d"}')] == [True, False]


def test_the_syllables_of_real_words_are_no_keywords():
    assert not words_of([(EXAMPLES.parent / "docs/programs.md").read_text()]).run_together
    assert words_of([f"if{one}then{other}else{one}" for one, other in itertools.permutations("abcxyz", 2)]).run_together


def test_the_order_of_the_values_in_one_programs_files_is_a_habit():
    rng = random.Random(0)
    files = [{"about": {"name": name(rng), "tags": rng.sample(WORDS, 3)}, "size": size} for size in range(40)]
    law = law_of([json.dumps(file, indent=2) for file in files])
    assert keeps(law, '{"size": 7, "about": {"tags": ["a"], "more": {"b": "c"}}}')
    assert not keeps(law, '{"size": 7, "about"}') and not keeps(law, '{"size": 7,}')


def test_invented_names_have_no_prefix_that_is_not_declared(tmp_path):
    def prefixed(rng):
        return f'<x:all xmlns:x="urn:x" x:{name(rng)}="1">\n<x:{name(rng)}/>{element(rng)}</x:all>\n'

    model = ritornel.train(folder_of(prefixed, tmp_path), per_file=True, threads=1)
    assert sum(is_valid(ElementTree.fromstring, "".join(sample)) for sample in model.generate(count=20, seed=0)) >= 19
