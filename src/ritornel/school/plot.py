"""The measures as a picture: a row for each lesson."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ritornel.files import replacing
from ritornel.school.measures import Measures

#: The prefix of a pass's columns, its name, its colour (safe for the colour-blind) and its offset within a row.
_PASSES = (
    ("fresh_", "alone, untaught", "#E69F00", -0.22),
    ("", "in the course", "#0072B2", 0.0),
    ("second_", "second pass", "#009E73", 0.22),
)


def plot(results: Measures, path: Path) -> None:
    """Examples needed on the left, with a cross where the lesson was failed, and reward per tick on the right."""
    rows = results["lessons"]
    figure = Figure(figsize=(9, 1.6 + 0.2 * len(rows)), layout="constrained")
    examples, rewards = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    legend = []
    for prefix, label, colour, offset in _PASSES:
        if f"{prefix}passed" in rows[0]:
            for marker, passed in (("o", True), ("x", False)):
                places = [place for place, row in enumerate(rows) if row[f"{prefix}passed"] == passed]
                counts = [rows[place][f"{prefix}examples"] for place in places]
                examples.plot(counts, [place + offset for place in places], marker, color=colour, markersize=4.5)
            legend.append(Line2D([], [], marker="o", linestyle="", color=colour, label=label))
    legend.append(Line2D([], [], marker="x", linestyle="", color="black", label="not passed"))
    examples.set_xscale("symlog", linthresh=2, linscale=0.5)
    marks = [0, 1, 2, 5, 10, 20, 50, 100]
    examples.set_xticks(marks, list(map(str, marks)))
    examples.set_xlim(left=-0.3)
    examples.set_yticks(range(len(rows)), [row["name"] for row in rows], fontsize=8, parse_math=False)
    examples.set(xlabel="examples before the passing run", ylim=(len(rows) - 0.4, -0.6))
    rewards.barh(range(len(rows)), [row["reward_per_tick"] for row in rows], color=_PASSES[1][2], height=0.6)
    rewards.axvline(0, color="black", linewidth=0.6)
    rewards.set_xlabel("reward per tick")
    for axes in (examples, rewards):
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
    figure.legend(handles=legend, loc="outside lower center", ncols=len(legend), frameon=False)
    figure.suptitle(f"{results['passed']} of {len(rows)} lessons passed")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
