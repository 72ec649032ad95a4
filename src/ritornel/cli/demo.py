"""`ritornel demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from rich.text import Text

_STYLES = {2.0: "dim", 6.0: "", 11.0: "yellow", float("inf"): "bold red"}  # up to this many bits
_PASSAGE = 22  # lines


def demo() -> None:
    """Show the main job on built-in input, in a minute or two."""
    from rich.console import Console

    from ritornel.api.train import train
    from ritornel.papers.demo import block_lines, closed_rightly, library_files, score_source

    console, (lines, long) = Console(highlight=False, markup=False, soft_wrap=True), block_lines()
    console.print("1. A few lines in, the rule out", style="bold")
    console.print(f"Ritornel is given {len(lines)} lines such as these, and no options:\n")
    console.print(*(f"    {' '.join(line)}" for line in lines[:3]), sep="\n")
    rule = train(lines)
    console.print(f"\n{rule.explain()}\n")
    console.print(f"Now a line of {len(long):,} symbols, a hundred times the longest, in which every name is new.\n")
    for name, model in ("this rule", rule), ("a plain LSTM", train(lines, model="lstm")):
        console.print(f"    {name:14}closes {closed_rightly(model, long)} of its {long.count('end')} blocks rightly")

    training, held_out = library_files()
    console.print("\n2. Real text: Python's standard library", style="bold")
    console.print(f"The same network learns {len(training)} files twice, and scores {len(held_out)} others.\n")
    plain, repeating = (score_source(training, held_out, relations) for relations in ("none", "repeat"))
    console.print(f"{'held-out files':26}{'bits per symbol':>16}")
    for name, scores in ("without the repeat head", plain), ("with the repeat head", repeating):
        console.print(f"{name:26}{scores.surprisal.mean():16.3f}")

    coloured = console.color_system is not None and not console.no_color
    key = "dim is expected, yellow surprising, red very surprising" if coloured else "«very surprising» symbols marked"
    console.print(f"\nFrom {held_out[0].name} ({key}):\n")
    for line in _passage(held_out[0], repeating, coloured):
        console.print(line)
    console.print("\nOn your own file:  ritornel train FILE -o my.model && ritornel explain my.model")


def _passage(path: Path, scores: "pd.DataFrame", coloured: bool) -> list["Text"]:
    from rich.text import Text

    from ritornel.data.decoding import read_text

    lines = read_text(path).split("\n")
    definitions = [index for index, line in enumerate(lines) if line.lstrip().startswith("def ")] or [0]
    start = definitions[min(1, len(definitions) - 1)]
    passage = []
    for row, line in enumerate(lines[start : start + _PASSAGE], start + 1):
        text, symbols = Text(), scores[(scores.source == str(path)) & (scores.row == row)][:-1]
        for symbol, bits in zip(symbols.symbol, symbols.surprisal, strict=True):
            gap, _, line = line.partition(symbol)
            style = next(style for limit, style in _STYLES.items() if bits < limit)
            text.append(gap).append(f"«{symbol}»" if not coloured and "red" in style else symbol, style)
        passage.append(text)
    return passage
