"""Which rows are examples, which answers are unsure and why, and what a stored model gives away."""

import logging

import pandas as pd
import pytest

import ritornel
from ritornel.errors import InputError
from ritornel.rules.programs import doubts
from ritornel.rules.programs.shapes import Shapes

PEOPLE = ["Ines Varga", "Olu Bankole", "Beatriz Lund", "Maiko Tran", "Ravi Iyer", "Zoe Marsh", "Svetoslav Petrov"]
SURNAMES = [name.split()[1] for name in PEOPLE]


def frame(inputs, targets):
    return pd.DataFrame({"a": inputs, "b": pd.Series(targets, dtype=object)})


def learn(inputs, targets):
    return ritornel.train(frame(inputs, targets), input="a", target="b", effort=2)


def reasons(model, inputs):
    table = model.apply(pd.DataFrame({"a": inputs}))
    assert table.unsure.tolist() == [bool(reason) for reason in table.reason]
    return table.reason.tolist()


def test_each_doubt_has_its_reason():
    model = learn(["AB-1234", "CD-5678", "EF-9012"], ["1234/AB", "5678/CD", "9012/EF"])
    assert reasons(model, ["GH-3456", "3456-GH", "GH-34", " ", None]) == [
        "",
        doubts.UNLIKE_INPUTS,
        doubts.UNLIKE_INPUTS,
        doubts.BLANK_INPUT,
        doubts.BLANK_INPUT,
    ]


def test_a_stretch_that_is_cut_out_in_a_new_way_is_wrong_only_with_a_mark():
    sites = ["https://alder.org/a2/", "https://www.elm.org/tree/oak/", "http://www.rowan.com/"]
    model = learn(sites, ["alder.org", "elm.org", "rowan.com"])
    hosts = ["www.yew.net", "ash.org", "box3d.org", "red-oak.com", "blog.yew.net"]
    table = model.apply(pd.DataFrame({"a": [f"https://{host}/" for host in hosts]}))
    is_right = table.predicted == [host.removeprefix("www.") for host in hosts]
    assert (is_right | table.unsure).all() and not table.unsure[:2].any()


def test_initials_are_those_of_words():
    model = learn(PEOPLE[:3], ["IV", "OB", "BL"])
    table = model.apply(pd.DataFrame({"a": ["Ravi Iyer", "Una McBride", "Zoe Pike-Marsh"]}))
    assert table.predicted.tolist() == ["RI", "UM", "ZP"] and table.unsure.tolist() == [False, True, True]


def test_thousands_that_no_example_parts_are_unsure():
    model = learn(["2.50", "31.25", "208.00"], ["$3.00", "$37.50", "$249.60"])
    assert reasons(model, ["14.10", "1,146.10"]) == ["", doubts.UNLIKE_INPUTS]


def test_a_possessive_gets_no_capital():
    model = learn(["NORTH GATE", "OLD MILL LANE", "HILL"], ["North Gate", "Old Mill Lane", "Hill"])
    assert model.apply(pd.DataFrame({"a": ["O'NEILL'S YARD"]})).predicted[0] == "O'Neill's Yard"


def test_an_answer_unlike_every_target_is_unsure():
    model = learn(["x:ab c", "big red:cde z", "a-b 1:f 22"], ["ab", "cde", "f"])
    assert reasons(model, ["tiny:78 b"]) == [doubts.UNLIKE_TARGETS]


def test_a_column_that_the_program_does_not_read_raises_no_doubt():
    rows = pd.DataFrame({"a": PEOPLE[:3], "note": ["x", "y", "z"], "b": SURNAMES[:3]})
    model = ritornel.train(rows, input="a,note", target="b", effort=1)
    assert not model.apply(pd.DataFrame({"a": PEOPLE[3:5], "note": ["", "12?"]})).unsure.any()


def test_the_next_example_is_from_the_largest_group_of_unsure_rows(caplog):
    caplog.set_level(logging.INFO, "ritornel")
    rows = ["Mai Tran", "", "", "", "R2 D2", "Jan de Wit", "Eva van Dam"]
    reasons(learn(PEOPLE[:3], SURNAMES[:3]), rows)
    assert "Unsure of 6 of 7 row(s). The most useful next example is <data>:6, where the input is" in caplog.text


def test_an_example_that_was_set_aside_is_unsure_and_not_stored(tmp_path):
    inputs = [*PEOPLE, "Hidden Person"]
    learn(inputs, [*SURNAMES, "Secret"]).save(tmp_path / "m")
    assert reasons(ritornel.load(tmp_path / "m"), inputs) == [""] * 7 + [doubts.SET_ASIDE]
    stored = (tmp_path / "m").read_bytes()
    assert not [word for word in ["Hidden", "Person", "Secret", *SURNAMES] if word.encode() in stored]


@pytest.mark.parametrize(
    ("blank", "unfilled"), [("", {6}), (" ", {5, 6}), (None, {0}), ("\t", {2}), ("\xa0", {1, 4}), ("", {1, 2, 4, 5})]
)
def test_blank_targets_are_filled_in_wherever_they_stand(blank, unfilled):
    targets = [blank if row in unfilled else name for row, name in enumerate(SURNAMES)]
    table = learn(PEOPLE, targets).apply(frame(PEOPLE, targets))
    assert table.predicted.tolist() == SURNAMES
    assert not table.unsure.any()


def test_blanks_that_follow_a_rule_are_examples_of_giving_nothing():
    model = learn(["12 #7", "345", "9 #81", "66", "70 #2"], ["7", "", "81", "", "2"])
    assert model.apply(pd.DataFrame({"a": ["5", "5 #3"]})).predicted.tolist() == ["", "3"]
    flags = learn(["ab", "c!", "d!e", "fg", "hij", "!k"], ["", "x", "x", "", "", "x"])
    assert flags.apply(pd.DataFrame({"a": ["lm", "n!"]})).predicted.tolist() == ["", "x"]


def test_the_reason_has_what_the_other_program_gives():
    assert reasons(learn(["1.26", "3.51", "7.98"], ["1.3", "3.5", "8.0"]), ["2.25"]) == [""]
    assert reasons(learn(["1.26", "3.57", "7.68"], ["1.3", "3.6", "7.7"]), ["2.21"]) == [doubts.RIVAL_GIVES + '"2.3"']


def test_a_program_that_ignores_its_input_is_unsure():
    assert reasons(learn(PEOPLE[:4], ["Europe"] * 4), PEOPLE[4:6]) == [doubts.COINCIDENCE] * 2


def test_a_constant_that_may_be_a_copy_is_unsure_where_the_input_lacks_it():
    model = learn(["Svetoslav Bankole", "Beatriz Bankole", "Per Bankole"], ["banksv", "bankbe", "bankpe"])
    assert reasons(model, ["Olu Bankole", "Per Petrov"]) == ["", doubts.UNLIKE_INPUTS]


def test_a_typing_slip_does_not_become_a_rule(caplog):
    model = learn(PEOPLE[:4], ["Varga", "Bankoel", "Lund", "Tran"])
    assert '<data>:2: the target is "Bankoel", and the program gives "Bankole"' in caplog.text
    assert model.apply(pd.DataFrame({"a": PEOPLE})).predicted.tolist() == SURNAMES


def test_what_rests_on_a_step_that_one_example_needs_is_unsure():
    model = learn(PEOPLE[:4], ["Varga", "Bankol", "Lund", "Tran"])
    assert reasons(model, ["Ravi Iyer", "Per Lindqvist"]) == ["", doubts.RIVAL_GIVES + '"Lindqvist"']


def test_an_answer_is_unsure_if_it_lacks_what_unlike_targets_share():
    shapes = Shapes.of(["4 Elm Rd", "12b St. Mary's Way", "7-9 High St, rear"])
    assert shapes.unfamiliar(["3 Oak Ave", "Oak Ave 3 b", "3 Oak Ave "]) == [1, 2]


@pytest.mark.parametrize(
    ("inputs", "targets", "cause"),
    [
        (["a", "b", "a"], ["one", "two", "three"], "line 3: .* same input as line 1"),
        (
            PEOPLE[:3],
            ["Varga (Szeged, Hungary)", "Bankole (Ibadan, Nigeria)", "Lund (Kristiansand, Norway)"],
            'line 3: .* could not make the "Kristiansand, Norway" in the target',
        ),
    ],
)
def test_a_refusal_says_what_stood_in_the_way(inputs, targets, cause):
    with pytest.raises(InputError, match=cause):
        learn(inputs, targets)


def filled(rows, examples=3):
    """The table that `apply` gives for the rows after the examples. Each is its inputs and then its target."""
    names = list("abcd"[: len(rows[0]) - 1])
    table = pd.DataFrame(rows, columns=[*names, "out"])
    return ritornel.train(table[:examples], input=names, target="out", effort=1).apply(table[examples:])


@pytest.mark.parametrize(
    "rows",
    [
        [("Ines", "sen", "Sen. Ines"), ("Olu", "sen", "Sen. Olu"), ("Mai", "sen", "Sen. Mai")],
        [("Ines", "upper", "Sen. Ines"), ("Olu", "upper", "Sen. Olu"), ("Mai", "upper", "Sen. Mai")],
        [("Ines", "", "Sen. Ines"), ("Olu", "", "Sen. Olu"), ("Mai", "", "Sen. Mai")],
        [("Ines", "senate 1", "Sen. Ines"), ("Olu", "senate 2", "Sen. Olu"), ("Mai", "senate 3", "Sen. Mai")],
    ],
)
def test_a_constant_that_another_column_may_decide_is_unsure_where_that_differs(rows):
    table = filled([*rows, ("Per", rows[0][1], "Sen. Per"), ("Jensen", "rep", "Rep. Jensen")])
    assert table.unsure.tolist() == [False, True]
    assert table.predicted.tolist() == ["Sen. Per", "Rep. Jensen" if rows[0][1] == "sen" else "Sen. Jensen"]


@pytest.mark.parametrize(
    ("examples", "possible", "impossible"),
    [
        (["at 17:05", "at 09:30", "at 23:59"], "at 00:00", ["at 17:89", "at 25:10"]),
        (["for 37:05", "for 19:30", "for 23:59"], "for 90:00", ["for 17:89"]),
        (["on 2021-03-04", "on 1999-12-31", "on 2020-07-15"], "on 2020-02-29", ["on 2021-02-29", "on 2021-13-14"]),
        (["on Mar 14", "on Dec 31", "on Jul 15"], "on Feb 29", ["on Dec 38"]),
    ],
)
def test_an_impossible_time_or_date_is_unsure(examples, possible, impossible):
    model = learn(examples, [f"{cell}!" for cell in examples])
    assert reasons(model, [possible, *impossible]) == ["", *[doubts.IMPOSSIBLE] * len(impossible)]


@pytest.mark.parametrize("held", [float, str])
def test_a_whole_number_among_decimals_is_no_doubt(held):
    table = filled([(held(cell), 2.0 * cell) for cell in (7.25, 12.4, 3.1, 10.0, 5, 1250.5)])
    assert table.predicted.tolist() == table.out.tolist()
    assert not table.unsure.any()


def test_free_text_that_is_only_joined_is_no_doubt():
    table = filled([(street, f"{street}, Reno") for street in ("4 Elm Rd", "9 Oak Ave", "1 Mill St", "Pier #9", "")])
    assert table.reason.tolist() == ["", doubts.BLANK_INPUT]
