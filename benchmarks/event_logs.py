"""Next-event prediction on Helpdesk and BPI 2012 W, and anomaly detection on HDFS.

python benchmarks/event_logs.py FOLDER [helpdesk] [bpi_12_w] [hdfs]
"""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ritornel

COLUMNS = {"sequence": "CaseID", "symbol": "ActivityID", "sort_by": "CompleteTimestamp"}
SEEDS = (1, 2, 3)
SHORT = 10  # events; no normal HDFS line is so short


def split(log: pd.DataFrame, share: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first cases, in the file's order, and the rest."""
    cases = log["CaseID"].unique()
    first = log["CaseID"].isin(cases[: round(share * len(cases))])
    return log[first], log[~first]


def paired_interval(ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[float, float]:
    """95% of the differences in bits per event, over 2,000 resamplings of the cases."""
    differences, events = (ours["surprisal"] - theirs["surprisal"]).to_numpy(), ours["symbols"].to_numpy()
    draws = np.random.default_rng(0).integers(len(events), size=(2000, len(events)))
    low, high = np.quantile(differences[draws].sum(1) / events[draws].sum(1), [0.025, 0.975])
    return low, high


def next_event(path: Path) -> None:
    training, test = split(pd.read_csv(path, dtype=str), 2 / 3)
    inner, validation = split(training, 0.8)

    def validation_bits(order: int) -> float:
        return ritornel.train(inner, model="ngram", order=order, **COLUMNS).evaluate(validation)["bits_per_symbol"]

    order = min(range(1, 13), key=validation_bits)
    runs = {f"{order}-gram": {"model": "ngram", "order": order}, "ppm": {"model": "ppm"}}
    runs |= {f"default, seed {seed}": {"seed": seed} for seed in SEEDS}
    baseline = None
    for name, options in runs.items():
        model = ritornel.train(training, threads=1, **COLUMNS, **options)
        totals, cases = model.evaluate(test, threads=1), model.score(test, by="sequence", threads=1)
        line = f"{path.stem}, {name}: {totals['bits_per_symbol']:.4f} bits, accuracy {totals['accuracy']:.4f}"
        if baseline is None:
            baseline = cases
        else:
            line += ", minus the n-gram [{:+.4f}, {:+.4f}]".format(*paired_interval(cases, baseline))
        print(line, flush=True)


def hdfs(folder: Path) -> None:
    normal, abnormal = (
        pd.Series((folder / f"hdfs-{kind}.txt").read_text().splitlines()) for kind in ("normal", "abnormal")
    )
    short = abnormal.str.split().str.len() <= SHORT
    for title, keys in (("no twins", pd.factorize(normal)[0]), ("by line", np.arange(len(normal)))):
        lots = np.random.default_rng(0).random(keys.max() + 1)[keys]
        training, validation, test = normal[lots < 0.6], normal[(lots >= 0.6) & (lots < 0.8)], normal[lots >= 0.8]
        print(f"hdfs, {title}: {len(training)} / {len(validation)} / {len(test)} normal lines")
        for kind in ("auto", "ppm"):
            model = ritornel.train(training.to_frame("events"), text="events", model=kind, seed=1, threads=1)
            for part, lines in (("long", abnormal[~short]), ("short", abnormal[short])):
                table = pd.DataFrame({"events": [*test, *lines], "label": [0] * len(test) + [1] * len(lines)})
                found = model.evaluate(table, anomaly="label", normal=validation.to_frame("events"), threads=1)
                names = "threshold", "precision", "recall", "false_alarm_rate", "auc"
                print(
                    f"  {kind}, {len(lines)} {part} lines:",
                    *(f"{name} {found[name]:.4f}" for name in names),
                    flush=True,
                )


if __name__ == "__main__":
    logging.getLogger("ritornel").setLevel(logging.ERROR)  # each n-gram would remark on its discounts
    data = Path(sys.argv[1])
    for name in sys.argv[2:] or ("helpdesk", "bpi_12_w", "hdfs"):
        hdfs(data) if name == "hdfs" else next_event(data / f"{name}.csv")
