"""Training speed, wall time and test perplexity on the Penn Treebank, through the command line with default settings.

python benchmarks/treebank.py FOLDER --only scrn --threads 2
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODELS = {"scrn": "--model scrn --set hidden=100 --set context=40", "auto": "--model auto"}


def ritornel(*arguments: object) -> subprocess.CompletedProcess[str]:
    result = subprocess.run([sys.executable, "-m", "ritornel", *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds ptb.train.txt, ptb.valid.txt and ptb.test.txt")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder for the trained models")
    options = parser.parse_args()
    training, validation, test = (options.folder / f"ptb.{part}.txt" for part in ("train", "valid", "test"))
    print("model\twords_per_second\twall_seconds\tvalid_perplexity\ttest_perplexity")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            model, started = Path(options.keep or scratch, f"{name}.model"), time.monotonic()
            protocol = "--valid", validation, "--continuous", "--closed", "--threads", options.threads
            log = ritornel("train", training, *protocol, *MODELS[name].split(), "-o", model).stderr
            seconds, speed = time.monotonic() - started, re.findall(r"Trained at ([\d,]+)", log)[0]
            valid = 2 ** json.loads(ritornel("info", model, "--json").stdout)["valid_bits"]
            totals = json.loads(ritornel("evaluate", model, test, "--json", "--threads", options.threads).stdout)
            print(f"{name}\t{speed}\t{seconds:.0f}\t{valid:.1f}\t{totals['perplexity']:.1f}", flush=True)


if __name__ == "__main__":
    main()
