"""Explanations as diagrams, in Graphviz text."""

import html
import math
import os
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ritornel.core.explanation import Arrow, Explanation, Flow

Link = tuple[int, int]  # a source and a target; the arrows between them are drawn as one

_MOST_STATES, _MOST_LINKS, _MOST_ROWS, _MOST_SYMBOLS, _WIDTH = 24, 40, 6, 8, 28
_MOST_ACTIVITIES = 50
_BOLD, _PALE = "<b>{}</b>", '<font color="#667080" point-size="10">{}</font>'
_GAP = '<font point-size="5"> </font><br/>'
_STYLE = """rankdir=LR pad=0.2 nodesep=0.3 ranksep=0.35 fontname=Helvetica fontsize=12
node [shape=box style="filled,rounded" fillcolor="#e3ecf8" color="#31588a" fontname=Helvetica fontsize=12]
node [margin="0.1,0.06" width=0.08 height=0.08]
edge [color="#31588a" arrowsize=0.7]"""


def _visible(text: str) -> str:
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def _lines(text: str, look: str = "", width: int = _WIDTH) -> str:
    """For one of Graphviz's HTML-like labels, which are XML and also have escapes with a backslash."""
    lines = textwrap.wrap(_visible(text), width, break_on_hyphens=False, max_lines=8, placeholder=" …")
    return "".join((look or "{}").format(html.escape(line).replace("\\", "\\\\")) + "<br/>" for line in lines)


def _row(arrows: Sequence[Arrow]) -> str:
    """Of arrows that differ only in their symbols."""
    symbols = [re.sub("^ | $", "␣", _visible(symbol)) for arrow in arrows for symbol in arrow.symbols]
    symbols = [symbol if len(symbol) <= _WIDTH else f"{symbol[: _WIDTH - 9]}…{symbol[-8:]}" for symbol in symbols]
    shown = symbols[:_MOST_SYMBOLS]
    head = "".join(_lines(line, _BOLD) for line in (shown if " " in "".join(shown) else ["  ".join(shown)]))
    head += _lines(f"and {len(symbols) - len(shown):,} more" * (shown != symbols), _PALE)
    chance = sum(arrow.probability or 0 for arrow in arrows)
    figures = f"{sum(arrow.fired for arrow in arrows):,}×" + f", p = {chance:.2g}" * (chance > 0)
    return (_lines(arrows[0].called, "<i>{}</i>") or head) + _lines(arrows[0].note) + _lines(figures, _PALE)


def _most_used(fired: Counter[Link], wanted: Sequence[Link]) -> tuple[list[int], list[Link]]:
    """States and links, grown from the start so that a path leads to each."""
    links = list(dict.fromkeys(wanted))[: 2 * _MOST_LINKS]
    states = dict.fromkeys([0, *(state for link in links for state in link)])
    rest = [link for link, _ in fired.most_common() if link not in links]
    while len(links) < _MOST_LINKS:
        fitting = (link for link in rest if link[0] in states and (link[1] in states or len(states) < _MOST_STATES))
        if (link := next(fitting, None)) is None:
            break
        rest.remove(link)
        links.append(link)
        states[link[1]] = None
    return list(states), links


def state_diagram(machine: Explanation, wanted: Sequence[Link] = ()) -> str:
    """The `wanted` links come first, however rare. In SVG, a state has a class such as `s2`, and a link `s2-5`."""
    rows, fired = defaultdict[Link, dict[tuple[str, str], list[Arrow]]](dict), Counter[Link]()
    for arrow in sorted(machine.arrows, key=lambda arrow: -arrow.fired):
        rows[arrow.source, arrow.target].setdefault((arrow.note, arrow.called), []).append(arrow)
        fired[arrow.source, arrow.target] += arrow.fired
    states, links = _most_used(fired, [link for link in wanted if link in fired])
    lines, cut = ["start [shape=point]", "start -> s0"], {source for source, _ in fired.keys() - links}
    for state in states:
        rings = 1 + (state in machine.final and not machine.labels)
        look = f'peripheries={rings} style="filled{",dashed" * (state in cut)}"'
        label = _lines(str(state)) + (_lines(machine.labels[state], _BOLD, 14) if machine.labels else "")
        lines.append(f"s{state} [class=s{state} label=<{label}> shape=circle margin=0 width=0.45 {look}]")
    for source, target in links:
        # A label is a node on its arrow. Beside the arrow, it would often be nearer to another one, or under it.
        own, name = list(rows[source, target].values()), f'"s{source}-{target}"'
        label = _GAP.join(map(_row, own[:_MOST_ROWS])) + _lines("and rarer ones" * (len(own) > _MOST_ROWS), _PALE)
        width = 0.6 + 1.8 * math.sqrt(fired[source, target] / max(1, *fired.values()))
        lines += [f'{name} [class={name} label=<{label}> fillcolor=white color="#ccd3dd"]']
        lines += [f"edge [class={name} penwidth={width:.2f}]"]
        if states.index(source) > states.index(target):
            lines += [f"s{target} -> {name} [dir=back]", f"{name} -> s{source} [dir=none]"]
        else:
            lines += [f"s{source} -> {name} [dir=none]", f"{name} -> s{target}"]
        lines += [f"{{rank=same {name} s{source}}}"] * (source == target)
    key = "A sequence may end in a double ring. " * (not machine.labels) + "The figures count steps in training."
    if len(links) < len(fired):
        share = sum(fired[link] for link in links) / max(1, fired.total())
        key += f" The most used paths are shown: {len(states)} of {len(machine.states):,} states, and {len(links)} of"
        key += f" {len(fired):,} arrows, which took {share:.1%} of the steps. Dashed states have further arrows."
    # With memories the arrows tell only half: which of them may be taken depends on what the memories hold.
    said = [_lines(f"{state}: {words}", width=100) for state, words in enumerate(machine.states) if machine.memories]
    return _graph(lines, "".join(said) + _GAP + _lines(key, _PALE, 110))


def process_diagram(flows: Sequence[Flow]) -> str:
    """The commonest activities, each with its commonest way in and out; and then other common steps, while they fit."""
    occurrences = Counter[str | None]()
    for flow in flows:
        occurrences[flow.target] += flow.fired
    activities = [activity for activity, _ in occurrences.most_common() if activity is not None]
    nodes = {activity: f"a{number}" for number, activity in enumerate(activities[:_MOST_ACTIVITIES])}
    among = [flow for flow in flows if {flow.source, flow.target} <= {*nodes, None}]
    among.sort(key=lambda flow: -flow.fired)
    between = [flow for flow in among if flow.source != flow.target]
    between.sort(key=lambda flow: (not flow.incidental, flow.fired))  # the best is the last to be put
    shown = dict.fromkeys([*{f.source: f for f in between}.values(), *{f.target: f for f in between}.values()])
    for flow in among:
        if len(shown) < _MOST_LINKS and not flow.incidental:
            shown[flow] = None

    lines = ["rankdir=TB", "start [shape=circle width=0.2 label=<> fillcolor=black]"]
    lines.append("end [shape=doublecircle width=0.2 label=<> fillcolor=black]")
    for activity, node in nodes.items():
        lines.append(f"{node} [label=<{_lines(activity, _BOLD)}{_lines(f'{occurrences[activity]:,}×', _PALE)}>]")
    for flow in sorted(shown, key=lambda flow: -flow.fired):
        source = "start" if flow.source is None else nodes[flow.source]
        target = "end" if flow.target is None else nodes[flow.target]
        width = 0.6 + 2.4 * math.sqrt(flow.fired / among[0].fired)
        label = f'label="  {flow.fired:,}" fontname=Helvetica fontsize=10 fontcolor="#667080"'
        lines.append(f"{source} -> {target} [penwidth={width:.2f} {label}]")
    key = "An arrow counts how often one activity directly followed another in training."
    if any(flow.incidental for flow in flows):
        key += " Activities that come in either order are joined only by the commonest way into or out of one."
    if len(shown) < len(flows):
        share = sum(flow.fired for flow in shown) / occurrences.total()
        key += f" Shown are {len(nodes)} of {len(activities):,} activities, and {len(shown)} of {len(flows):,} arrows,"
        key += f" which took {share:.1%} of the steps."
    return _graph(lines, _lines(key, _PALE, 70))


def box_diagram(title: str, boxes: Sequence[str], key: str = "") -> str:
    """For a model without states: its rules or its parts, each of which points at the model."""
    lines = [f"b{n} [label=<{_lines(box, width=60)}>]; b{n} -> model" for n, box in enumerate(boxes[:_MOST_STATES])]
    rest = _lines(f"and {len(boxes) - len(lines):,} more" * (len(boxes) > len(lines)), _PALE)
    return _graph([f"model [label=<{_lines(title, _BOLD)}{rest}>]", *lines], _lines(key, _PALE, 90))


def _graph(lines: Sequence[str], key: str) -> str:
    caption = f" <br/>{key}".replace("<br/>", '<br align="left"/>')
    return "\n".join(["digraph model {", _STYLE, f"label=<{caption}>", *lines, "}\n"])


def drawn(graph: str, kind: str) -> bytes:
    """As `svg` or `png`."""
    import pygraphviz

    # Its copy of Fontconfig writes to standard error about each setting of the system's that is newer than itself.
    errors = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        return pygraphviz.AGraph(string=graph).draw(format=kind, prog="dot", args="-Gdpi=144" * (kind == "png"))
    finally:
        os.dup2(errors, 2)
        os.close(errors)
