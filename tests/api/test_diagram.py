import itertools
import random
from xml.etree import ElementTree

import pygraphviz
import pytest
from aalpy.utils import load_automaton_from_file

from ritornel.api import diagram, dot
from ritornel.core.explanation import Arrow, Explanation

AWKWARD = ['"', "<b>", "&amp;", "$x^$", "\\N", "\\", "猫", "a b", "a->b", "label=x", "]", "{a}", "007", "²", "__start0"]


def machine(arrows, final=(), labels=()):
    count = 1 + max(max(arrow.source, arrow.target) for arrow in arrows)
    return Explanation("machine", [], states=["any"] * count, final=final, arrows=arrows, labels=labels)


def texts(graph):
    picture = ElementTree.fromstring(diagram.drawn(graph, "svg"))
    return [element.text for element in picture.iter("{http://www.w3.org/2000/svg}text")]


def loaded(folder, explanation, kind):
    text = dot.automaton(explanation)
    assert f"automaton_type='{kind}'" in text
    assert "s0" in pygraphviz.AGraph(string=text)
    (folder / "m.dot").write_text(text, "utf-8")
    return load_automaton_from_file(folder / "m.dot", kind)


def test_users_symbols_stay_text(capfd):
    shown = {symbol: symbol for symbol in AWKWARD} | {" ": "␣", "\t": "\\t", "\x1b": "\\x1b", "\ud800": "\\ud800"}
    shown["x" * 300 + "end"] = "x" * 19 + "…xxxxxend"
    graph = diagram.state_diagram(machine([Arrow(n, n + 1, [symbol], 1) for n, symbol in enumerate(shown)]))
    assert set(shown.values()) < set(texts(graph))
    assert set(AWKWARD) < set(texts(diagram.box_diagram("kind", AWKWARD)))
    assert diagram.drawn(graph, "png").startswith(b"\x89PNG")
    assert capfd.readouterr().err == ""


def test_a_large_automaton_is_shown_by_its_most_used_paths():
    large = machine([Arrow(0, state, [f"to{state}"], state) for state in range(1, 300)])
    found = texts(diagram.state_diagram(large))
    assert {text for text in found if text.startswith("to")} == {f"to{state}" for state in range(277, 300)}
    assert "24 of 300 states, and 23 of 299 arrows, which took 14.8% of the steps" in " ".join(found)
    assert "to1" in texts(diagram.state_diagram(large, [(0, 1)]))


def test_aalpy_accepts_the_same_strings(tmp_path):
    rng = random.Random(0)
    steps = {(state, symbol): rng.randrange(40) for state in range(40) for symbol in "ab1" if rng.random() < 0.9}
    final = range(0, 40, 2)
    dfa = loaded(tmp_path, machine([Arrow(s, to, [x], 1) for (s, x), to in steps.items()], final), "dfa")
    assert dfa.is_input_complete()
    for string in itertools.product("ab1", repeat=6):
        expected = [state in final for state in itertools.accumulate(string, lambda *at: steps.get(at), initial=0)]
        assert dfa.execute_sequence(dfa.initial_state, [1 if x == "1" else x for x in string]) == expected[1:]


def test_aalpy_tells_awkward_symbols_apart(tmp_path, caplog):
    symbols = [*AWKWARD, "7", "a", "&#34;", "x\ny"]
    dfa = loaded(tmp_path, machine([Arrow(0, n, [symbol], 1) for n, symbol in enumerate(symbols)]), "dfa")
    targets = {symbol: state.state_id for symbol, state in dfa.initial_state.transitions.items()}
    assert sorted(targets.values()) == sorted(f"s{n}" for n in range(len(symbols)))
    assert [targets[symbol] for symbol in ("&#34;", "<b>", "猫", "a b", "a->b")] == ["s0", "s1", "s6", "s7", "s8"]
    assert "'\"' as &#34;" in caplog.text


def test_aalpy_gives_each_of_many_labels(tmp_path):
    labels = ["none", "one", "a->b", "none"]
    moore = loaded(tmp_path, machine([Arrow(n, (n + 1) % 3, "a", 1) for n in range(3)], [2], labels), "moore")
    assert moore.execute_sequence(moore.initial_state, "aaa") == ["one", "a-&#62;b", "none"]


def test_a_string_that_leaves_a_classifier_keeps_its_label_in_aalpy(tmp_path):
    steps = [Arrow(0, 1, "a", 1), Arrow(1, 0, "b", 1)]
    dfa = loaded(tmp_path, machine(steps, [1], ["no", "yes", "yes"]), "dfa")
    assert dfa.execute_sequence(dfa.initial_state, "abb") == [True, False, True]


def test_states_show_their_labels_and_what_they_expect_of_memories():
    assert {"even", "odd"} < set(texts(diagram.state_diagram(machine([Arrow(0, 1, "a", 1)], [1], ["even", "odd"] * 2))))
    stacked = Explanation("machine", [], states=["expects <the top>"], memories=["stack"])
    assert "0: expects <the top>" in texts(diagram.state_diagram(stacked))


def test_aalpy_has_the_same_probabilities(tmp_path):
    arrows = [Arrow(0, 0, ["a"], 1, probability=0.5), Arrow(0, 1, ["a:b"], 1, probability=0.3)]
    steps = loaded(tmp_path, machine(arrows), "smm").initial_state.transitions["next"]
    found = {(state.state_id, symbol): chance for state, symbol, chance in steps}
    assert found == pytest.approx({("s0", "a"): 0.5, ("s1", "a&#58;b"): 0.3, ("s0", "</s>"): 0.2})
