"""The Python peers of `commands.py`, each as the short program that its user would write.

python benchmarks/command_peers.py NAME ARGUMENT...
"""

import re
import sys
from pathlib import Path

# The language of `command_inputs.terms`. Lark is given it, where Ritornel has learned it.
_TERMS = """
start: "[" term "," term "]"
term: /[0-9]+/ | /[abcxyz]+/ | "[" terms "]" | /[fgh]/ "(" terms ")"
terms: term ("," term)*
"""


def _lines(path: str) -> list[str]:
    return Path(path).read_text().splitlines()


def rpni(table: str) -> None:
    from aalpy.learning_algs import run_RPNI

    rows = (line.split("\t") for line in _lines(table)[1:])
    examples = [(tuple(text.split()), label == "1") for text, label in rows]
    print(run_RPNI(examples, "dfa", print_info=False))


def rexpy(values: str) -> None:
    from tdda import rexpy

    print(*rexpy.extract(_lines(values)), sep="\n")


def regex(pattern_file: str, values: str) -> None:
    pattern = re.compile(Path(pattern_file).read_text().strip())
    with Path(values).open() as lines:
        sys.stdout.writelines(f"{bool(pattern.fullmatch(line.rstrip()))}\n" for line in lines)


def lark(texts: str) -> None:
    from lark import Lark

    parser = Lark(_TERMS, parser="lalr")
    for line in _lines(texts):
        print(bool(parser.parse(line)))


def _event_log(path: str) -> object:
    import pandas as pd

    events = pd.read_csv(path, dtype=str).set_axis(["case:concept:name", "concept:name"], axis=1)
    return events.assign(**{"time:timestamp": pd.to_datetime(events.index, unit="s", utc=True)})


def skeleton(log: str, checked: str | None = None) -> None:
    """pm4py's log skeleton, whose constraints are most like laws of order and count."""
    import pm4py

    model = pm4py.discover_log_skeleton(_event_log(log))
    if checked is None:
        print(model)
    else:
        print(*(case["is_fit"] for case in pm4py.conformance_log_skeleton(_event_log(checked), model)), sep="\n")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
