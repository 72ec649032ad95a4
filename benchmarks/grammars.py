"""Grammars under plain `train`: of small languages, and of real files.

    python benchmarks/grammars.py languages [FOLDER]
    python benchmarks/grammars.py files SUFFIX TRAINING TEST [--seed 0]

FOLDER has a `.jsonl` of examples and a `.lark` for each language; without it, the languages are our own. TRAINING and
TEST are folders that have a folder for each origin, such as a package.
"""

import argparse
import itertools
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import lark
import small_languages
from file_formats import PARSERS, damaged, is_valid

import ritornel

EXAMPLES, TESTS, SAMPLES = 100, 900, 100
TRAINING_FILES, TEST_FILES, DAMAGES = 40, 200, 3

Language = tuple[str, list[str], list[str], lark.Lark]  # its name, training and test strings, and its parser


def published_languages(folder: Path) -> Iterator[Language]:
    for path in sorted(folder.glob("*.jsonl")):
        rows = list(map(json.loads, path.read_text().splitlines()))
        training = [row["text"] for row in rows if row["split"] == "train"]
        test = [row["text"] for row in rows if row["split"] != "train"]
        yield path.stem, training, test, lark.Lark(path.with_suffix(".lark").read_text())


def own_languages(seed: int) -> Iterator[Language]:
    for name, rules in (small_languages.DEVELOPMENT | small_languages.HELD_OUT).items():
        rng = random.Random(seed)
        texts = [small_languages.sentence(rules, rng) for _ in range(EXAMPLES + TESTS)]
        yield name, texts[:EXAMPLES], texts[EXAMPLES:], small_languages.parser(rules)


def parses(parser: lark.Lark, text: str) -> bool:
    try:
        parser.parse(text)
    except lark.UnexpectedInput:
        return False
    return True


def verdicts(model: ritornel.Model, texts: list[str]) -> list[bool]:
    return model.check([list(text) for text in texts])["valid"].tolist()


def measure_languages(languages: Iterator[Language], seed: int) -> None:
    scores = []
    print("language\tkind\trecall\tprecision\tF1\tseconds")
    for name, training, test, parser in languages:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "training.txt").write_text("\n".join(training) + "\n")
            Path(folder, "test.txt").write_text("\n".join(test) + "\n")
            started = time.process_time()
            model = ritornel.train(Path(folder, "training.txt"), seed=seed, threads=1)
            seconds = time.process_time() - started
            try:
                recall = model.check(Path(folder, "test.txt"))["valid"].mean()
            except ritornel.InputError:  # it has no rule
                recall = 0
        samples = model.generate(count=SAMPLES, seed=seed)
        precision = statistics.mean(parses(parser, "".join(sample)) for sample in samples)
        scores.append(statistics.harmonic_mean([float(recall), precision]))
        print(f"{name}\t{model.explain()['kind']}\t{recall:.3f}\t{precision:.2f}\t{scores[-1]:.3f}\t{seconds:.1f}")
    print(f"mean\t\t\t\t{statistics.mean(scores):.3f}")


def mixed_files(folder: Path, suffix: str, count: int, rng: random.Random) -> list[Path]:
    """Valid ones, from each origin in turn."""
    origins = []
    for origin in sorted(folder.iterdir()):
        texts = {path: path.read_text("utf-8-sig", "replace") for path in sorted(origin.rglob(f"*.{suffix}"))}
        paths = [path for path, text in texts.items() if "\ufffd" not in text and is_valid(suffix, text)]
        origins.append(rng.sample(paths, len(paths)))
    rng.shuffle(origins)
    return [path for turn in itertools.zip_longest(*origins) for path in turn if path][:count]


def measure_files(suffix: str, training: Path, test: Path, seed: int) -> None:
    """Damage is counted only in files that were accepted before it."""
    rng = random.Random(seed)
    paths = mixed_files(training, suffix, TRAINING_FILES, rng)
    started = time.process_time()
    model = ritornel.train(paths, per_file=True, seed=seed, threads=1, time_limit=60)
    seconds = time.process_time() - started
    print(f"{suffix}, seed {seed}: {len(paths)} files, {seconds:.1f} s. {model.explain()['headline']}")
    if model.explain()["kind"] != "grammar":
        return

    texts = [path.read_text("utf-8-sig") for path in mixed_files(test, suffix, TEST_FILES, rng)]
    accepted = list(itertools.compress(texts, verdicts(model, texts)))
    bad = [own for text in accepted for _ in range(DAMAGES) if (own := damaged(suffix, text, rng))]
    caught = verdicts(model, bad).count(False)
    valid = sum(is_valid(suffix, "".join(sample)) for sample in model.generate(count=SAMPLES, seed=seed))
    print(f"  accepted {len(accepted)}/{len(texts)}, caught {caught}/{len(bad)}, valid samples {valid}/{SAMPLES}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    languages = commands.add_parser("languages")
    languages.add_argument("folder", type=Path, nargs="?")
    files = commands.add_parser("files")
    files.add_argument("suffix", choices=PARSERS)
    files.add_argument("training", type=Path)
    files.add_argument("test", type=Path)
    for command in languages, files:
        command.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.command == "files":
        measure_files(given.suffix, given.training, given.test, given.seed)
    else:
        measure_languages(published_languages(given.folder) if given.folder else own_languages(given.seed), given.seed)


if __name__ == "__main__":
    main()
