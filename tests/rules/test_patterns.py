"""Patterns of values and templates of logs, by plain `train`."""

import datetime
import json
import random
import re
import string
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pytest
from consumers import CONSUMERS

import ritornel
from ritornel.api.words_or_characters import needs_characters
from ritornel.core.corpus import Tally
from ritornel.core.family import Structure
from ritornel.data.reading import Reading, Record
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule
from ritornel.rules.export.expressions import Text, repeat, series
from ritornel.rules.export.positions import PositionAutomaton
from ritornel.rules.export.regex import ANY, DIGIT, regex
from ritornel.rules.pattern.find import find
from ritornel.rules.pattern.law import PatternLaw
from ritornel.rules.pattern.numbers import numbers
from ritornel.rules.pattern.values import fit_values

MARKS = "-./:_#+*?|\\\"'^$&~ "
HOSTILE = MARKS + "[](){}\t\0٣²éЖ😀aZ5"
OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"


def table(values):
    return pd.DataFrame({"value": values})


def trained(values):
    return ritornel.train(table(values), text="value")


def valid(model, values):
    return model.check(table(values))["valid"].tolist()


def printed(model):
    return model.explain()["summary"][0].removeprefix("Each value matches the pattern “").removesuffix("”.")


def drawn(make, count=200, seed=0):
    rng = random.Random(seed)
    return [make(rng) for _ in range(count)]


def word(rng, alphabet=string.ascii_lowercase):
    return "".join(rng.choices(alphabet, k=rng.randint(3, 9)))


def day(rng):
    return datetime.date(2021, 1, 1) + datetime.timedelta(rng.randrange(365))


def order(rng):
    return f"ORD-{rng.choice(['EU', 'US', 'AP'])}-{rng.randrange(10**6):06}"


def records(lines):
    return [Record(list(line), "", row, row, text=line) for row, line in enumerate(lines, 1)]


def job_of(lines):
    reading = Reading(tokens="chars")
    tally = Tally(records(lines), reading, end=True)
    return Job(Structure(), {}, tally.corpus(tally.vocabulary()), reading=reading)


@pytest.mark.parametrize(
    ("make", "pattern"),
    [
        (order, r"ORD-(US|EU|AP)-\d{6}"),
        (lambda rng: f"{rng.randrange(10**6):06}", r"\d{6}"),
        (lambda rng: str(day(rng)), r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"),
        (lambda rng: f"{rng.randrange(24):02}:{rng.randrange(60):02}", r"([01]\d|2[0-3]):[0-5]\d"),
        (lambda rng: ".".join(str(rng.randint(1, 254)) for _ in range(4)), rf"{OCTET}(\.{OCTET}){{3}}"),
        (lambda rng: str(uuid.UUID(int=rng.getrandbits(128))), r"[0-9a-f]{8}" + "-[0-9a-f]{4}" * 3 + "-[0-9a-f]{12}"),
        (lambda rng: f"{word(rng)}@{word(rng)}.{word(rng)}", r"[a-z]+@[a-z]+\.[a-z]+"),
        (lambda rng: f"{rng.choice(['', '-'])}${10 ** rng.uniform(0, 10):,.2f}", r"-?\$\d{1,3}(,\d{3})*\.\d\d"),
        (lambda rng: rng.choice(["new", "in-progress", "shipped"]), "in-progress|new|shipped"),
    ],
)
def test_columns_read_as_a_person_would_write_them(make, pattern):
    model = trained(drawn(make))
    assert printed(model) == pattern
    assert all(valid(model, drawn(make, seed=1)))


def planted(rng):
    """A function that draws values, and their regex. Fields are parted by marks, and the last may be optional."""
    fields = []
    for _ in range(rng.randint(2, 4)):
        size = rng.randint(4, 7)
        words = ["".join(rng.choices(string.ascii_uppercase, k=3)) for _ in range(rng.randint(1, 3))]
        kinds = [
            (lambda own, size=size: "".join(own.choices(string.digits, k=size)), f"[0-9]{{{size}}}"),
            (lambda own, size=size: "".join(own.choices(string.ascii_uppercase, k=size)), f"[A-Z]{{{size}}}"),
            (lambda own, words=words: own.choice(words), f"({'|'.join(words)})"),
            (word, "[a-z]+"),
        ]
        fields.append(rng.choice(kinds))
    marks = ["", *rng.sample(MARKS, len(fields) - 1)]
    is_optional = rng.random() < 0.5

    def make(own):
        parts = [mark + draw(own) for mark, (draw, _) in zip(marks, fields, strict=True)]
        return "".join(parts[:-1] if is_optional and own.random() < 0.5 else parts)

    parts = [re.escape(mark) + source for mark, (_, source) in zip(marks, fields, strict=True)]
    return make, "".join(parts[:-1]) + f"({parts[-1]})" + ("?" if is_optional else "")


def damaged(rng, value):
    """The ends stay, since reading drops the spaces round a value."""
    place = rng.randrange(1, len(value) - 1)
    return value[:place] + rng.choice(["", rng.choice(HOSTILE)]) + value[place + rng.randrange(2) :]


@pytest.mark.parametrize("seed", range(20))
def test_a_planted_pattern_comes_back_and_its_exports_agree_with_check(seed, tmp_path):
    rng = random.Random(seed)
    make, source = planted(rng)
    model = ritornel.train(table(drawn(make, 150)), text="value", tokens="chars")
    probes = drawn(make, 10, seed=1)
    probes += [damaged(rng, value) for value in probes for _ in range(8)]
    verdicts = valid(model, probes)
    assert verdicts == [re.fullmatch(source, probe) is not None for probe in probes], (source, printed(model))
    for suffix, load in CONSUMERS.items():
        model.explain(output=tmp_path / f"rule{suffix}")
        assert list(map(load((tmp_path / f"rule{suffix}").read_text("utf-8")), probes)) == verdicts


@pytest.mark.parametrize("seed", range(60))
def test_any_pattern_takes_its_own_values_and_matches_in_linear_time(seed):
    rng = random.Random(seed)
    pieces = [word, lambda own: str(own.randrange(300)), lambda own: word(own).title(), lambda _: "x"]
    pieces += [lambda _, mark=mark: mark for mark in rng.sample(HOSTILE, 4)]
    formats = [rng.choices(pieces, k=rng.randint(1, 6)) for _ in range(rng.randint(1, 5))]
    values = drawn(lambda own: "".join(piece(own) for piece in own.choice(formats) if own.random() < 0.9), 40)
    pattern = fit_values(values, without_odd=False).expression()
    assert [value for value in values if not re.fullmatch(regex(pattern), value)] == []
    assert PositionAutomaton(pattern).is_linear(), regex(pattern)


@pytest.mark.parametrize(
    "slow", [series(repeat(ANY), Text("a"), repeat(ANY), Text("b")), series(repeat(DIGIT), repeat(DIGIT))]
)
def test_a_regex_that_could_be_slow_is_refused(slow):
    with pytest.raises(InputError, match="very long"):
        PatternLaw(Vocabulary(["a"]), slow).exported(".regex")


@pytest.mark.parametrize("width", [None, 3])
def test_a_range_has_just_its_numbers(width):
    rng = random.Random(0)
    for _ in range(40):
        lowest, highest = sorted(rng.randrange(rng.choice([20, 1000])) for _ in range(2))
        matches = re.compile(regex(numbers(lowest, highest, width))).fullmatch
        assert [n for n in range(1100) if matches(f"{n:0{width or 1}}")] == list(range(lowest, highest + 1))


def test_odd_values_are_listed_and_not_learned():
    odd = ["N/A", "", "ORD-EU-12345", "ORD-XX-123456", "ORD-US-12E456", "ord-us-123456", "ORD_EU-123456"]
    model = trained(drawn(order, 300) + odd)
    assert printed(model) == r"ORD-(US|EU|AP)-\d{6}"
    assert len(model.explain()["uncovered"]) == len(odd)
    reasons = model.check(table(["ORD-XX-123456", "ORD-EU-1"]))["reason"].str.partition(" expects ")[2]
    assert reasons.tolist() == [
        "“US-”, “EU-” or “AP-”, but symbol 5 is “X”.",
        "a digit, but the sequence ends after 8 symbols.",
    ]


def test_an_impossible_month_is_odd():
    model = trained([*drawn(lambda rng: str(day(rng)), 300), "2021-13-05"])
    assert valid(model, ["2021-13-05", "2030-12-31"]) == [False, True]


def test_a_rare_format_of_a_large_column_is_learned():
    codes = drawn(lambda rng: f"{rng.randrange(10**5):05}", 6000)
    model = trained(codes + [f"{code}-{code[:4]}" for code in codes[:40]])
    assert printed(model) == r"\d{5}(-\d{4})?"


def stamp(rng, days=range(10, 29)):
    month = rng.choice(["Jan", "Apr", "Jul", "Oct"])
    weekday = rng.choice(["Mon", "Thu"])
    return f"{weekday}, {rng.choice(days):2} {month} {rng.randrange(1995, 2025)} {rng.choice('+-')}0100"


@pytest.mark.parametrize("count", [200, 2000])
def test_a_form_of_three_values_is_learned_and_slips_beside_it_are_not(count):
    slips = ["Mon 12 Jan 2020 +0100", "Thu, 14 Apr 2O20 +0100", "Thu, 15 Oct 2011"]
    padded = drawn(lambda rng: stamp(rng, range(1, 10)), 23, seed=1)
    model = trained(drawn(stamp, count) + padded[:3] + slips)
    assert all(valid(model, padded + drawn(stamp, seed=2)))
    assert not any(valid(model, slips))


def address(rng):
    return f"{word(rng)}@{word(rng)}.{word(rng)}"


def test_a_tail_of_rare_forms_is_learned():
    tail = ["ida@maths.north.edu", "joe@mail.example.org", "kim@lab.west.net", "lee@big-shop.com", "max@far-east.org"]
    tail += ["ned_low@example.com", "7oaks@example.net"]
    slips = ["pam.example.com", "quin@@example.com", "ray @example.com", "sue@example,com"]
    model = trained(drawn(address) + tail + slips)
    assert all(valid(model, [*tail, "tom@a.b.example.org", "una@my-site.net", "val_hill@example.org"]))
    assert not any(valid(model, slips))


def version(rng):
    parts = [f"{rng.choice('..-+~')}{rng.randrange(30)}" for _ in range(rng.randint(1, 5))]
    return str(rng.randrange(30)) + "".join(parts)


def test_rare_forms_of_a_varied_column_are_learned():
    rare = ["1.2+~3.4-1", "0.5~+6-2"]
    model = trained(drawn(version) + rare)
    assert valid(model, [*rare, "7.1+~2-3", "7.1 2"]) == [True, True, True, False]


@pytest.mark.parametrize(
    ("make", "slips"),
    [
        (order, ["ORD-EU-12345", "ORD-US-54321", "ORD-AP-90210"]),
        (order, ["ORD-EU-O23456", "ORD-US-54O321", "ORD-AP-90211O"]),
        (order, ["NULL", "TBD", "NONE"]),
        (order, ["ORD-EU-123456?"] * 3),
        (lambda rng: str(day(rng)), ["2021-13-05", "2021-14-06", "2021-15-07"]),
        (address, ["al;@example.com", "bo@example..com", "cy@exam/ple.com", "di.example.com", "ed@example,com"]),
    ],
)
def test_slips_make_no_form(make, slips):
    assert not any(valid(trained(drawn(make, 300) + slips), slips))


def mistyped(rng, value):
    place = rng.randrange(1, len(value) - 1)
    return value[:place] + rng.choice(["", *"Ol -.,/x7"]) + value[place + rng.randrange(2) :]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("count", "typos"), [(200, 5), (1000, 10), (5000, 50)])
@pytest.mark.parametrize("make", [order, lambda rng: str(day(rng))])
def test_random_typos_make_no_form(make, count, typos, seed):
    values = drawn(make, count, seed)
    slips = drawn(lambda rng: mistyped(rng, make(rng)), typos, seed + 10)
    clean = regex(find(job_of(values), None).law.pattern)
    soiled = regex(find(job_of(values + slips), None).law.pattern)
    assert [slip for slip in slips if re.fullmatch(soiled, slip) and not re.fullmatch(clean, slip)] == [], soiled


def test_letters_of_a_script_that_training_never_had():
    model = trained(drawn(lambda rng: f"{word(rng, 'абвгдежзиклмноп')}-{rng.randrange(10**4):04}", 60))
    probes = ["щюя-0001", "abc-0001", "щюя-٠٠٠١"]
    assert valid(model, probes) == [True, False, False]
    assert model.score(table(probes), by="sequence")["broke_at"].fillna(0).tolist() == [0, 1, 5]


@pytest.mark.parametrize("labels", [("ok", "bad"), ("A", "B")])
def test_labels_exclude_the_bad_values(labels):
    good = drawn(lambda rng: f"T-{rng.randrange(2000, 5000)}-{word(rng)}")
    bad = drawn(lambda rng: f"T-{rng.randrange(6000, 9999)}-{word(rng)}", 10) + ["T-3000", "U-3000-abc"] * 5
    rows = pd.DataFrame({"value": good + bad, "verdict": [labels[0]] * len(good) + [labels[1]] * len(bad)})
    model = ritornel.train(rows, text="value", label="verdict")
    assert valid(model, ["T-3456-new", "T-7000-new", "T-3456"]) == [True, False, False]


def log_line(rng):
    user = rng.choice(["ann", "bob", "cy", "di", "ed"])
    messages = [
        f"INFO session opened for user {user} from 10.0.{rng.randrange(9)}.{rng.randrange(255)}",
        f"INFO wrote {rng.randrange(10**5)} bytes to /var/{word(rng)}/data",
        f"WARN slow request id={rng.randrange(10**6)}",
        "INFO cache cleared",
    ]
    return f"{day(rng)} {rng.randrange(24):02}:{rng.randrange(60):02} {rng.choice(messages)}"


def test_a_log_has_templates(tmp_path):
    model = trained(drawn(log_line))
    assert sorted(rule["words"] for rule in model.explain()["rules"]) == [
        "INFO cache cleared",
        r"INFO session opened for user \S+ from \d+\.\d+\.\d+\.\d+",
        r"INFO wrote \d+ bytes to \S+",
        r"WARN slow request id=\d+",
    ]
    assert sum(rule["fired"] for rule in model.explain()["rules"]) == 200
    start = "2031-01-01 00:00 "
    probes = [
        f"{start}INFO session opened for user zoe from 1.2.3.4",
        f"{start}FATAL disk on fire",
        "INFO cache cleared",
    ]
    assert valid(model, probes) == [True, False, False]
    for suffix, load in CONSUMERS.items():
        model.explain(output=tmp_path / f"log{suffix}")
        assert list(map(load((tmp_path / f"log{suffix}").read_text("utf-8")), probes)) == [True, False, False]


def test_a_stored_model_generates_valid_values_and_gives_whole_distributions(tmp_path):
    trained(drawn(order)).save(tmp_path / "orders.ritornel")
    model = ritornel.load(tmp_path / "orders.ritornel")
    samples = ["".join(sample) for sample in model.generate(count=30, seed=0)]
    assert len(set(samples)) == 30
    assert all(re.fullmatch(r"ORD-(EU|US|AP)-\d{6}", sample) for sample in samples)
    for prefix in "ORD-E", "ORx?":
        assert model.predict(prefix, top=100)["probability"].sum() == pytest.approx(1, abs=1e-5)
    bits = model.score(table(drawn(order, seed=1)), by="symbol")["surprisal"].sum() / 200
    assert np.log2(3e6) < bits < np.log2(3e6) + 1.5


@pytest.mark.parametrize(
    "header",
    [
        "",
        ["class"],
        ["class", [5, 1]],
        ["repeat", "a", 3, 2],
        ["repeat", "a", 10**9, None],
        ["name", "a"],
        7,
    ],
)
def test_a_damaged_pattern_is_refused(header):
    config = json.loads(json.dumps(PatternLaw(Vocabulary(["a"]), Text("a")).config()))
    with pytest.raises(ValueError, match=r"pattern|rule"):
        PatternLaw.restore(Vocabulary(["a"]), config | {"header": header})


def test_a_column_needs_no_network_and_no_kernel(tmp_path):
    (tmp_path / "days.txt").write_text("\n".join(drawn(lambda rng: day(rng).strftime("%d %b %Y"))))
    program = """
import gc, sys, ritornel
from numba.core.dispatcher import Dispatcher

model = ritornel.train("days.txt")
model.score("days.txt"), model.generate()
kernels = [own for own in gc.get_objects() if type(own).__mro__.count(Dispatcher) and own.signatures]
print(model.check("days.txt").valid.all(), "torch" in sys.modules, kernels)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "True False []\n"


def sentence(rng, length):
    return " ".join(word(rng) for _ in range(length)).capitalize() + "."


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: sentence(rng, rng.randint(3, 5)),
        lambda rng: sentence(rng, rng.randint(5, 20)),
        lambda rng: f"{sentence(rng, 4)} In {rng.randrange(1900, 2000)} {sentence(rng, 7).lower()}",
        lambda rng: "".join(chr(0x4E00 + rng.randrange(500)) for _ in range(rng.randint(10, 30))) + "。",
        lambda rng: word(rng, "ab"),
        lambda rng: "(" * (depth := rng.randint(1, 9)) + word(rng) + ")" * depth,
    ],
)
def test_what_has_no_pattern(make):
    assert find(job_of(drawn(make)), None) is None


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda rng: "a" * rng.randint(1, 9) + "b" * rng.randint(1, 9), "pattern"),
        (lambda rng: "".join(letter * count for count in [rng.randint(1, 12)] for letter in "ab"), "machine"),
    ],
)
def test_a_pattern_gives_way_only_to_a_law_that_says_more(make, kind):
    assert [law.kind for law in find_rule(job_of(drawn(make))).laws] == [kind]


@pytest.mark.parametrize("make", [word, lambda rng: "#".join([word(rng)] * 2)])
def test_words_and_copies_leave_the_search_open(make):
    assert not find(job_of(drawn(make, 300)), None).law.suffices


@pytest.mark.parametrize(
    ("make", "count", "as_characters"),
    [
        (lambda rng: day(rng).strftime("%d %b %Y"), 30, True),
        (lambda rng: day(rng).strftime("%d %b %Y"), 2000, True),
        (lambda rng: " ".join(word(rng).title() for _ in range(rng.randint(1, 2))), 100, True),
        (log_line, 100, True),
        (lambda rng: "open " + "check " * rng.randrange(4) + "close", 100, False),
        (lambda rng: " ".join(str(rng.randrange(40, 90)) for _ in range(8)), 100, False),
        (lambda rng: " ".join(f"w{rng.randrange(5000)}" for _ in range(rng.randint(3, 9))), 100, False),
        (lambda rng: "{0} {1} {0}".format(word(rng), word(rng)), 100, False),
        (lambda rng: "open {0} read {0} close {0}".format(f"f{rng.randrange(10**4)}"), 100, False),
        (lambda rng: sentence(rng, rng.randint(3, 12)), 100, False),
    ],
)
def test_lines_with_spaces_are_characters_only_where_that_gives_the_rule(make, count, as_characters):
    assert needs_characters(records(drawn(make, count)), Reading(), deadline=float("inf")) == as_characters


def hours_on(hours):
    return datetime.datetime(2024, 10, 10) + datetime.timedelta(hours=hours)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("make", "pattern"),
    [
        (lambda row: f"{hours_on(row):%d-%b-%Y}", r"\d\d-[A-Za-z]+-\d{4}"),
        (lambda row: f"{hours_on(12 * row):%Y-%m-%d}", r"\d{4}-\d\d-(0[1-9]|[12]\d|3[01])"),
        (lambda row: "{0.month}/{0.day}/{0.year}".format(hours_on(6 * row)), r"\d+/(3[01]|[12]\d|[1-9])/\d{4}"),
        (lambda row: f"Order-{9700 + row}", r"Order-\d{4,}"),
        (lambda row: f"T{row // 3:03}", r"T\d{3}"),
        (lambda row: f"batch-{row // 5 + 1}", r"batch-\d+"),
    ],
)
def test_values_in_order_give_a_pattern_that_takes_the_later_ones(make, pattern, step):
    model = trained(list(map(make, range(200)))[::step])
    assert printed(model) == pattern
    assert all(valid(model, list(map(make, range(200, 2000, 9)))))


def test_sorted_codes_keep_their_length_and_their_alternatives():
    values = sorted(drawn(lambda rng: f"ORD-{rng.choice(['EU', 'US'])}-{rng.randrange(10**5, 10**6)}"))
    assert printed(trained(values)) == r"ORD-(EU|US)-\d{6}"


@pytest.mark.parametrize("container", [list, np.array, pd.Series, lambda values: pd.Series(values, dtype="string")])
def test_a_series_or_a_list_of_strings_is_a_column(container):
    values = drawn(lambda rng: f"{rng.choice(['EU', 'US'])} {rng.randrange(10**6):06}")
    for model in ritornel.train(container(values)), trained(values):
        assert printed(model) in (r"(EU|US) \d{6}", r"(US|EU) \d{6}")
        assert model.check(container(["EU 000001", ".", "EU 1"])).valid.tolist() == [True, False, False]
        assert model.check(container(["US 123456"])).valid.tolist() == [True]


@pytest.mark.parametrize("paths", [["corpus"], ["a.txt", "b.txt", "c.txt"], [__file__, __file__, "absent"]])
def test_mistyped_paths_are_not_taken_for_values(paths):
    with pytest.raises(InputError, match="no such file"):
        ritornel.train(paths)


def test_samples_of_a_wide_pattern_are_like_its_values(tmp_path):
    def address(rng):
        query = rng.choice(["", f"?{word(rng)}={word(rng)}", f"#{word(rng)}"])
        return f"https://{word(rng)}.org" + "".join(f"/{word(rng)}" for _ in range(rng.randint(0, 3))) + query

    values = drawn(address)
    trained(values).save(tmp_path / "model")
    samples = ["".join(sample) for sample in ritornel.load(tmp_path / "model").generate(count=40, seed=0)]
    assert [own for own in samples if not re.fullmatch(r"https://\w+\.org(/\w+)*(\?\w+=\w+|#\w+)?", own)] == []
    assert len(set(samples) - set(values)) == 40


def test_a_column_without_blanks_accepts_none():
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("abcdefghijklmnop", k=rng.randint(2, 8))).title() + rng.choice(["", "", "", "2"])

    names = [word() + rng.choice([" {}", " {}", " J. {}", " ({})", "-{}", ""]).format(word()) for _ in range(200)]
    assert valid(trained(names), [names[0], ""]) == [True, False]
