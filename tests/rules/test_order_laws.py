"""Random processes are planted, and their laws of order must accept new cases and catch slips."""

import itertools
import json
import math
import random

import pandas as pd
import pytest
from helpers import corpus_of
from tracing import damaged, finding, found, keeps, reason, slipped

import ritornel
from ritornel.core.family import Structure
from ritornel.core.law import spelled
from ritornel.core.rule import Rule
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule
from ritornel.rules.order.law import OrderLaw
from ritornel.rules.restricting import restricted


def interleaved(rng, parts):
    turns = [number for number, part in enumerate(parts) for _ in part]
    readers = list(map(iter, parts))
    return [next(readers[turn]) for turn in rng.sample(turns, len(turns))]


def process(rng, activities):
    """A tree of sequences, choices and parallel branches."""
    if len(activities) == 1:
        return activities[0]
    cut = rng.randrange(1, len(activities))
    operator = rng.choice(["then", "then", "and", "or"] if len(activities) < 5 else ["then", "then", "and"])
    return operator, process(rng, activities[:cut]), process(rng, activities[cut:])


def played(rng, tree):
    if isinstance(tree, str):
        return [tree]
    operator, *branches = tree
    left, right = (played(rng, branch) for branch in branches)
    return {"then": left + right, "or": rng.choice([left, right]), "and": interleaved(rng, [left, right])}[operator]


def activities_of(tree):
    return {tree} if isinstance(tree, str) else activities_of(tree[1]) | activities_of(tree[2])


def fits(tree, line):
    if isinstance(tree, str):
        return line == [tree]
    operator, left, right = tree
    if operator == "or":
        return fits(left, line) or fits(right, line)
    first = [activity for activity in line if activity in activities_of(left)]
    second = [activity for activity in line if activity not in first]
    return fits(left, first) and fits(right, second) and (operator == "and" or line == first + second)


@pytest.mark.parametrize("share", [0, 0.1])
@pytest.mark.parametrize("seed", range(8))
def test_a_planted_process_comes_back(seed, share):
    rng = random.Random(seed)
    activities = [f"task{number}" for number in range(10)]
    tree = process(rng, activities)
    law = found("order", damaged([played(rng, tree) for _ in range(500)], share, seed))
    lines = [played(rng, tree) for _ in range(500)]
    lines += [slipped(line, activities, rng) for line in lines]
    wrong = [line for line in lines if keeps(law, line) != fits(tree, line)]
    assert len(wrong) <= (20 if share else 5)


def orders(seed, count=200):
    rng = random.Random(seed)
    packing = ["pick", "pack"]
    return [
        ["order", *interleaved(rng, [["bill", rng.choice(["card", "cash"])], packing, ["mail"]]), "ship"]
        for _ in range(count)
    ]


def test_each_break_has_its_reason():
    law = found("order", orders(0))
    assert reason(law, "order pack") == "“pack” comes only after “pick”, but symbol 2 is “pack”."
    assert reason(law, "order mail mail") == "“mail” occurs at most once, but symbol 3 is “mail”."
    assert reason(law, "order bill card cash") == "“cash” never comes after “card”, but symbol 4 is “cash”."
    assert reason(law, "order mail pick pack bill ship").startswith("“ship” comes only after “ca")
    assert reason(law, "order") == "Every sequence ends with “ship”, but the sequence ends after 1 symbol."
    assert reason(law, "pack") == "Every sequence starts with “order”, but symbol 1 is “pack”."
    assert reason(law, "order refund").startswith("Only the usual activities may occur")


def test_implied_laws_are_dropped():
    words = [rule.words for rule in found("order", orders(0)).explain().rules]
    assert "“pack” comes only after “pick”." in words
    assert not any("“pack”" in own and "only after “order”" in own for own in words)
    assert len(words) < 12


def test_how_cases_start_and_end_is_said_first_and_once():
    lines = [[*line, ["file", "shred"][number % 2]] for number, line in enumerate(orders(0))]
    words = [rule.words for rule in found("order", lines).explain().rules]
    assert words[0] == "Every sequence starts with “order”."
    assert words[1] == "Every sequence ends with “file” or “shred”."
    assert not any("only after “order”" in own or "Every sequence has “file”" in own for own in words)


def test_an_ending_that_one_case_had_promises_others():
    lines = [[*line, *["survey"] * (number % 2), *["call"] * (number == 0)] for number, line in enumerate(orders(0))]
    assert not found("order", lines).lasts


def log_of(lines):
    return pd.DataFrame([(case, task) for case, line in enumerate(lines) for task in line], columns=["case", "task"])


def test_a_logs_activities_may_be_digits():
    digits = {task: str(digit) for digit, task in enumerate(dict.fromkeys(itertools.chain(*orders(0))))}
    model = ritornel.train(log_of(map(digits.get, line) for line in orders(0)), sequence="case", symbol="task")
    assert model.explain()["rules"][0]["words"] == "Every sequence starts with “0”."


def test_a_sequential_process_says_how_it_starts_and_ends_too():
    rng = random.Random(0)
    steps = [[f"the {stage} step, done in way {way}" for way in "ABCD"] for stage in ("first", "second", "third")]
    lines = [["open", *(rng.choice(own) for own in steps * rng.randint(1, 3)), "close"] for _ in range(200)]
    explained = str(ritornel.train(log_of(lines), sequence="case", symbol="task").explain())
    assert "Every sequence starts with “open”." in explained and "Every sequence ends with “close”." in explained


def test_one_case_makes_no_law():
    lines = orders(0)
    for number in range(8):  # so many rare habits are no damage
        lines[number][2:2] = [f"escalate{number}", f"settle{number}"]
    explained = found("order", lines).tallied(corpus_of(lines)).explain()
    assert min(rule.fired for rule in [*explained.rules, *explained.further_rules]) > 50
    assert not any("escalate" in rule.words for rule in [*explained.rules, *explained.further_rules])


def test_a_law_among_three_activities():
    def is_valid(line):
        return not any("unlock" not in line[a:b] for a, b in pairs(line, "lock", "edit"))

    def pairs(line, one, other):
        return [(a, b) for a, b in itertools.combinations(range(len(line)), 2) if (line[a], line[b]) == (one, other)]

    rng = random.Random(0)
    activities = ["lock", "unlock", "edit", "view"]
    law = found("order", list(filter(is_valid, (rng.choices(activities, k=rng.randint(1, 12)) for _ in range(600)))))
    assert [rule.words for rule in law.explain().rules] == ["After “lock”, “edit” must wait for “unlock”."]
    lines = list(map(list, itertools.product(activities, repeat=5)))
    assert [keeps(law, line) for line in lines] == list(map(is_valid, lines))


def test_labels_need_not_say_which_is_valid():
    rng = random.Random(0)
    good = orders(0)
    bad = [rng.sample(line[1:], len(line) - 1) for line in orders(1)]
    law, label, *_ = finding("order", good + bad, ["y2"] * len(good) + ["y1"] * len(bad))
    assert label == "y2" and all(keeps(law, line) for line in orders(2))


@pytest.mark.parametrize("kind", ["order", "count"])
@pytest.mark.parametrize("seed", range(5))
def test_random_events_have_no_law(kind, seed):
    rng = random.Random(seed)
    activities = [f"task{number}" for number in range(rng.choice([4, 12, 40]))]
    weights = [1 / rank for rank in range(1, len(activities) + 1)]
    lines = [rng.choices(activities, weights, k=rng.randint(1, 15)) for _ in range(rng.choice([30, 500]))]
    assert found(kind, lines) is None


def test_it_expects_what_it_takes_and_is_stored_whole():
    corpus = corpus_of(orders(0))
    law = found("order", orders(0)).tallied(corpus)
    config = json.loads(json.dumps(law.config()))
    restored = OrderLaw.restore(corpus.vocabulary, config)
    assert restored.explain() == law.explain()
    place = restored.start()
    for symbol in spelled(corpus.ids[:200], corpus.vocabulary):
        for other in [*law.activities, 0, "novel"]:
            assert (other in restored.expected(place)) == (law.step(place, other) is not None)
        place = restored.step(place, symbol)
    with pytest.raises(ValueError, match="order law"):
        OrderLaw.restore(corpus.vocabulary, config | {"activities": ["order"]})


def test_train_explains_and_draws_a_wide_process(tmp_path):
    rng = random.Random(0)
    branches = [[f"{branch}{step}" for step in range(5)] for branch in "abcde"]
    rows = [(case, task) for case in range(150) for task in interleaved(rng, branches)]
    model = ritornel.train(
        pd.DataFrame(rows, columns=["case", "task"]), sequence="case", symbol="task", model="machine", rounds=1
    )
    explained = model.explain(output=tmp_path / "process.dot")
    assert len(explained["rules"]) == 20
    assert f"and {len(explained['further_rules'])} more" in str(explained)
    assert "<b>c3</b>" in (tmp_path / "process.dot").read_text()


def test_a_concurrent_process_keeps_its_order_beside_its_counts():
    rng = random.Random(0)
    lines = [interleaved(rng, [line[1:-1], ["sign"] * rng.choice([0, 3])]) for line in orders(0, count=400)]
    rule = find_rule(Job(Structure(), {}, corpus_of([["order", *line, "ship"] for line in lines])))
    assert [law.kind for law in rule.laws] == ["order", "count"]


def test_cases_that_lost_their_last_events_are_no_endings():
    rng = random.Random(0)
    lines = [[*line, "invoice", "pay", "file"] for line in orders(0, count=600)]
    cut = [line[: -rng.randint(1, 3)] for line in lines[:120]]
    rule = find_rule(Job(Structure(), {}, corpus_of(cut + lines[120:])), kinds=["order"])
    assert [keeps(rule.laws[0], line) for line in (lines[0], *cut)] == [True] + [False] * 120


def test_cuts_in_short_cases_are_no_endings_either():
    rng = random.Random(0)
    ways = [["ask", f"offer{way}", f"sign{way}"] for way in range(9)]
    lines = [rng.choice(ways) for _ in range(600)]
    law = found("order", [line[: rng.randint(1, 2)] for line in lines[:120]] + lines[120:])
    assert all(keeps(law, way) and not keeps(law, way[:2]) for way in ways)
    assert reason(law, "ask") == "No sequence ends with “ask”, but the sequence ends after 1 symbol."


def test_a_skipped_step_in_a_finished_case_is_no_cut():
    rng = random.Random(0)
    lines = [[*line, *["insure"] * (rng.random() > 0.06), "file"] for line in orders(0, count=700)]
    law = found("order", [line[: -rng.randint(1, 3)] for line in lines[:140]] + lines[140:])
    assert all(keeps(law, line) for line in lines)


def test_a_short_branch_beside_a_long_one_must_be_finished():
    rng = random.Random(0)
    lines = []
    for _ in range(200):
        early = interleaved(rng, [["step1", "step2"], rng.choice([["call", "note"], ["write", "copy"]]), ["log"]])
        lines.append([*early, "step3", "step4"] if rng.random() < 0.5 else [*early, "step4"])
    law = found("order", lines)
    assert not any(keeps(law, line[:at] + line[at + 1 :]) for line in lines for at in range(5))


def test_an_activity_with_two_places_is_not_repeated_in_either():
    rng = random.Random(0)
    lines = [["open", *["send", "check", "fix"] * rng.randint(0, 3), "check", "close", "check"] for _ in range(200)]
    law = found("order", lines)
    assert all(keeps(law, line) for line in lines)
    assert not keeps(law, "open check check close check") and not keeps(law, "open check close check check")


def test_an_optional_last_step_is_no_damage():
    lines = [[*line, "invoice", "pay"] + ["survey"] * (number % 7 > 0) for number, line in enumerate(orders(0, 600))]
    law = found("order", lines)
    assert all(keeps(law, line) for line in lines)


def test_among_many_rare_habits_one_more_is_no_damage():
    rng = random.Random(0)
    lines = orders(0, count=1500)
    for number, line in enumerate(lines[:60]):
        at = rng.randrange(1, len(line))
        line[at:at] = [f"escalate{number % 12}", f"settle{number % 12}"]
    for line in lines[60:68]:
        line.append("ship")
    law = found("order", lines)
    assert all(keeps(law, line) for line in lines)
    assert not keeps(law, "order mail pack pick bill cash ship")


def test_rare_activities_past_the_limit_may_come_anywhere():
    lines = orders(0, count=2000)
    for number, line in enumerate(lines[:300]):
        line.insert(1, f"rare{number % 150}")
    law = found("order", lines)
    assert all(keeps(law, line) for line in lines)
    assert not keeps(law, "order mail pack pick bill cash ship") and not keeps(law, [*lines[-1], "novel"])


@pytest.mark.parametrize(("activities", "warnings"), [(300, 1), (100, 0), (100_000, 0)])
def test_too_many_activities_are_named_as_the_cause_but_not_in_prose(activities, warnings, caplog):
    rng = random.Random(0)
    lines = [[f"task{rng.randrange(activities)}" for _ in range(20)] for _ in range(200)]
    find_rule(Job(Structure(), {}, corpus_of(lines)), kinds=["order", "count"])
    assert caplog.text.count("at most 128 activities") == warnings


def test_counts_weigh_an_activity_by_how_often_it_was_taken_where_allowed():
    """After `wait`, `leave` is taken nine times in ten once it may be, which is seldom."""
    rng = random.Random(0)

    def case():
        before = ["wait"] * rng.randint(5, 15)
        after = ["wait"] * (1 + int(rng.expovariate(math.log(10))))
        return [*before, "permit", *after, "leave"]

    lines = [case() for _ in range(200)]
    law, corpus = found("order", lines), corpus_of(lines)
    model = ritornel.Model(restricted(Rule([law]), law.counts(corpus), corpus))
    scores = model.score([["wait"] * 8 + ["permit", "wait", "leave"]])
    assert 2 ** -scores.surprisal[scores.symbol == "leave"].item() == pytest.approx(0.9, abs=0.06)
