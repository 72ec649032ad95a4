"""Learn to close XML tags on one kind of document, and close tags of another kind whose names were never seen.

    python examples/xml_tags.py TRAINING_FOLDER TEST_FOLDER

For instance MusicXML scores and SVG drawings. An element becomes `< name ... </ name`; text and attributes are
left out. The table gives the share of closing names that each model predicts, for elements that have children:
a childless element's name was the last one read, so closing it needs no stack.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

import ritornel

SUFFIXES = (".xml", ".musicxml", ".svg", ".xsd", ".xhtml", ".ui")
LONGEST = 120  # symbols in a training sequence
MOST_SEQUENCES = 1000
MODELS = {
    "symbol-stack": {"memory": "symbol-stack"},
    "lstm": {"model": "lstm", "hidden": 64, "epochs": 8},
    "lstm + repeat": {"model": "lstm", "hidden": 64, "epochs": 8, "relations": "repeat"},
}


def documents(folder: str) -> list[ElementTree.Element]:
    roots = []
    for path in sorted(Path(folder).rglob("*")):
        if path.suffix.lower() in SUFFIXES:
            try:
                roots.append(ElementTree.parse(path).getroot())
            except (ElementTree.ParseError, OSError, ValueError) as error:
                print(f"skipped {path}: {error}", file=sys.stderr)
    if not roots:
        sys.exit(f"{folder} holds no XML")
    return roots


def walk(element: ElementTree.Element, depth: int = 1) -> Iterator[tuple[str, int]]:
    """Each symbol, with its element's depth if it is the closing name of a parent, and otherwise 0."""
    name = element.tag.rpartition("}")[2]
    yield from (("<", 0), (name, 0))
    for child in element:
        yield from walk(child, depth + 1)
    yield from (("</", 0), (name, depth if len(element) else 0))


def fragments(element: ElementTree.Element) -> Iterator[tuple[str, ...]]:
    """The largest subtrees that fit in a training sequence."""
    if 4 * sum(1 for _ in element.iter()) <= LONGEST:
        yield tuple(symbol for symbol, _ in walk(element))
    else:
        for child in element:
            yield from fragments(child)


def main(training_folder: str, test_folder: str) -> None:
    distinct = dict.fromkeys(fragment for root in documents(training_folder) for fragment in fragments(root))
    training = [list(fragment) for fragment in distinct][:: -(-len(distinct) // MOST_SEQUENCES)]
    walks = [list(walk(root)) for root in documents(test_folder)]
    test = [[symbol for symbol, _ in steps] for steps in walks]
    depths = pd.Series([depth for steps in walks for _, depth in (*steps, ("the end", 0))], name="depth")
    right = {}
    for name, options in MODELS.items():
        scores = ritornel.train(training, seed=1, **options).score(test, detail=True)
        right[name] = 100.0 * (scores["rank"] == 1)
    closings = pd.DataFrame({"new names": 100.0 * scores["novel"]} | right)[depths > 0]
    by_depth = closings.groupby(depths.clip(upper=8).map(lambda depth: str(depth) if depth < 8 else "8+"))
    table = by_depth.mean().assign(tags=by_depth.size())
    table.loc["all"] = [*closings.mean(), len(closings)]
    print(f"Trained on {len(training):,} fragments; tested on {len(test):,} whole documents. Figures are per cent.")
    print(table.astype({"tags": int}).round(1).to_string())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
