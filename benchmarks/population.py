"""The RBP paper's grid on one fold of task 1a: the population kernel against a PyTorch loop over the same fits.

    python benchmarks/population.py

Times are one thread's processor time. Both start from the same weights and drop the same units.
"""

import itertools
import time

import numpy as np

from ritornel.papers.population.members import Population, ReferencePopulation
from ritornel.papers.rbp import PAPER_EPOCHS, PAPER_GRID
from ritornel.papers.rbp_grid import CORES, examples, layout_for
from ritornel.threads import using_threads

RATES, DROPOUTS = zip(*itertools.product(PAPER_GRID["rate"], PAPER_GRID["dropout"]), strict=True)
SIZES = list(itertools.product(PAPER_GRID["hidden"], PAPER_GRID["layers"]))


def fit_grid(kind: type[Population], core: str, sizes: list) -> tuple[float, np.ndarray]:
    """Milliseconds a fit, and test probabilities [fits, examples, classes]."""
    (windows, targets), _, (test, _) = examples("1a", 1, 0)
    started, found = time.process_time(), []
    for hidden, layers in sizes:
        population = kind(layout_for("1a", core, "rbp2", hidden, layers), RATES, DROPOUTS, [1])
        population.train(windows, targets, PAPER_EPOCHS)
        found.append(population.predict(test))
    return 1000 * (time.process_time() - started) / len(sizes) / len(RATES), np.concatenate(found)


def main() -> None:
    print("core\tloop_ms\tpopulation_ms\tspeed_up\tsame_labels\tmedian_gap\tfits_within_0.001")
    for kind in (Population, ReferencePopulation):  # compile and import outside the timing
        fit_grid(kind, "ffnn", SIZES[:1])
    for core in CORES:
        (slow, expected), (fast, found) = (fit_grid(kind, core, SIZES) for kind in (ReferencePopulation, Population))
        same, gaps = (found.argmax(-1) == expected.argmax(-1)).mean(), np.abs(found - expected).max((1, 2))
        figures = f"{slow:.1f}\t{fast:.2f}\t{slow / fast:.1f}\t{same:.2%}\t{np.median(gaps):.1e}"
        print(f"{core}\t{figures}\t{(gaps < 0.001).sum()}/{len(gaps)}")


if __name__ == "__main__":
    with using_threads(1):
        main()
