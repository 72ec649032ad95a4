"""Event logs: the next activity and the remaining time beside gradient boosting, speed, and anomalies in HDFS.

python benchmarks/event_logs.py FOLDER [LOG...] [boosting:LOG...] [speed] [hdfs] [machine]
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import run
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import ritornel

LOGS = "helpdesk-full", "bpi12-w", "bpi13-closed-problems", "env-permit"
COLUMNS = {"sequence": "case", "symbol": "activity,lifecycle", "time": "time"}
SHORT = 10  # events; no normal HDFS line is so short
DAY = 86400
PEAK = r"VmHWM:\s*(\d+)"  # kilobytes


def read(folder: Path, name: str) -> tuple[pd.DataFrame, list[str]]:
    """The log, and its attributes: all the columns that there are."""
    log = pd.read_csv(folder / f"{name}.csv.xz", dtype=str, keep_default_na=False)
    return log, [column for column in log if column not in ("case", "activity", "lifecycle", "time", "fold")]


def network(log: pd.DataFrame, attributes: list[str], fold: str) -> dict[str, float]:
    model = ritornel.train(log[log.fold != fold], attributes=attributes, threads=1, **COLUMNS)
    scores, totals = model.score(test := log[log.fold == fold], detail=True, threads=1), model.evaluate(test, threads=1)
    right = (scores["rank"][scores.position > 1] == 1).mean()
    return {
        "right": 100 * right,
        "days": totals["remaining_seconds_error"] / DAY,
        "covered": 100 * totals["remaining_coverage"],
        "rejected": 100 * (1 - model.check(test).valid.mean()) if "No rule" not in model.info()["rule"] else 0,
    }


def boosting(log: pd.DataFrame, attributes: list[str], fold: str) -> dict[str, float]:
    """Its inputs are the last five activities, each one's count, the last two events' attributes, and the times."""

    def seconds(texts: pd.Series) -> pd.Series:
        return (
            pd.to_datetime(texts, utc=True, format="ISO8601", errors="coerce") - pd.Timestamp(0, tz="UTC")
        ).dt.total_seconds()

    def codes(texts: pd.Series) -> pd.Series:
        return texts.map({text: code for code, text in enumerate(texts[~tested].value_counts().index[:250])})

    log = log.assign(now=seconds(log.time)).sort_values(["case", "now"], kind="stable")
    tested, now, symbols = log.fold == fold, log.now, log.activity + log.lifecycle
    kinds = {f"symbol {lag}": codes(symbols).groupby(log.case).shift(lag) for lag in range(5)}
    numbers = {"wait": now.groupby(log.case).diff(), "age": now - now.groupby(log.case).transform("min")}
    numbers |= {"hour": now % DAY, "weekday": now // DAY % 7, "position": log.groupby("case").cumcount()}
    for name in attributes:
        if (values := pd.to_numeric(log[name], errors="coerce")).notna().any():
            numbers[name] = values
        elif (values := seconds(log[name])).notna().any():
            numbers[name] = values - now
        else:
            kinds |= {f"{name} {lag}": codes(log[name]).groupby(log.case).shift(lag) for lag in range(2)}
    inputs = pd.DataFrame(kinds | numbers).join(pd.get_dummies(symbols, dtype=int).groupby(log.case).cumsum())
    following, left = symbols.groupby(log.case).shift(-1).fillna("end"), now.groupby(log.case).transform("max") - now
    usual = ~tested & (following.map(following[~tested].value_counts()) > 1)  # its held-out share needs two of each
    options = {"categorical_features": list(kinds), "early_stopping": True, "random_state": 0, "max_iter": 300}
    classifier = HistGradientBoostingClassifier(l2_regularization=10, **options).fit(inputs[usual], following[usual])
    regressor = HistGradientBoostingRegressor("absolute_error", **options).fit(inputs[~tested], left[~tested])
    error = abs(regressor.predict(inputs[tested]) - left[tested]).mean()
    return {"right": 100 * classifier.score(inputs[tested], following[tested]), "days": error / DAY}


def five_folds(folder: Path, name: str) -> None:
    (log, attributes), rows = read(folder, name.removeprefix("boosting:")), {}
    for fold in sorted(log.fold.unique()):
        started = time.process_time()
        rows[fold] = (boosting if ":" in name else network)(log, attributes, fold)
        rows[fold]["CPU seconds"] = time.process_time() - started
    table = pd.DataFrame(rows)
    print(name, table.assign(mean=table.mean(axis=1)).round(2), sep="\n", flush=True)


def speed(folder: Path) -> None:
    """Six copies of BPI 2012 W are read. Then its cases all begin at once, and are followed through a pipe."""
    (log, attributes), scratch = read(folder, "bpi12-w"), tempfile.TemporaryDirectory()
    large, live, model = (Path(scratch.name) / name for name in ("large.csv", "live.csv", "model"))
    pd.concat(log.assign(case=f"{copy}-" + log.case) for copy in range(6))[:1_000_000].to_csv(large, index=False)
    timed = "import time; from ritornel.{}; t = time.process_time(); {}; print('seconds', time.process_time() - t)"
    timed += "; print(open('/proc/self/status').read())"  # the usual peak would be this process's
    for options in COLUMNS | {"time": None}, COLUMNS | {"attributes": attributes}:
        work = f"Tally(Sources('{large}').read(Reading(**{options}), held=True), Reading(), True)"
        found = run(sys.executable, "-c", timed.format("api.preparation import Reading, Sources, Tally", work))
        print(
            f"a million rows, {options}: {found.last(r'seconds (.*)'):.1f} s, {found.last(PEAK) / 1000:.0f} MB",
            flush=True,
        )
    ritornel.train(log, attributes=attributes, epochs=0.05, threads=1, **COLUMNS).save(model)
    log = pd.concat([log, log.assign(case="again " + log.case)[:8000]]).reset_index(drop=True)
    log = log.loc[log.groupby("case").cumcount().sort_values(kind="stable").index][:80_000]
    log.to_csv(live, index=False)
    work = f"run(['score', '{model}', '-', '--follow', '-o', '{large}'])"
    found = run("sh", "-c", f'cat "{live}" | "$0" -c "$1"', sys.executable, timed.format("cli.main import run", work))
    apart = abs(pd.read_csv(large).surprisal - ritornel.load(model).score(live, by="row").surprisal).max()
    rate = f"{len(log) / found.last(r'seconds (.*)'):,.0f} events a second"
    print(f"--follow, {log.case.nunique():,} cases: {rate}, {found.last(PEAK) / 1000:.0f} MB, within {apart:.0e} bits")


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


def machine(folder: Path) -> None:
    """Activities alone. Seed n holds out every fifth case, from the nth."""
    for name in "helpdesk.csv", "helpdesk-full.csv.xz":
        log = pd.read_csv(folder / name, usecols=[0, 1], names=["case", "activity"], header=0)
        for seed in 1, 2, 3:
            held, reading = log.case.isin(log.case.unique()[seed - 1 :: 5]), {"sequence": "case", "symbol": "activity"}
            found = ritornel.train(log[~held], model="machine", seed=seed, **reading)
            ngram = ritornel.train(log[~held], model="ngram", order=4, **reading)
            bits = (f"{model.evaluate(log[held])['bits_per_symbol']:.3f}" for model in (found, ngram))
            print(name, seed, found.explain()["states"], *bits, sep="\t", flush=True)


if __name__ == "__main__":
    logging.getLogger("ritornel").setLevel(logging.ERROR)
    data = Path(sys.argv[1])
    others = {"speed": speed, "hdfs": hdfs, "machine": machine}
    for name in sys.argv[2:] or (*LOGS, *(f"boosting:{log}" for log in LOGS), *others):
        others[name](data) if name in others else five_folds(data, name)
