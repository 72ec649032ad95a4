"""Word error rates on the Switchboard n-best lists, by acoustic score, with the 5-gram and with a mixture.

Unknown words pay for their spelling, or a flat penalty.

    python benchmarks/nbest.py FOLDER

The folder holds train.txt, and dev/ and test/, each with easy/ and unrestricted/.
"""

import sys
from itertools import product
from pathlib import Path

import ritornel
from ritornel.api.parts import predictors, reading_of
from ritornel.data.nbest import read_nbest
from ritornel.scoring.rescoring import Rescoring


def main(data: Path) -> None:
    lines = [line.split() for line in (data / "train.txt").read_text().splitlines()]
    cut = len(lines) * 19 // 20  # the last twentieth chooses the network and the mixture's weights
    training, held_out = lines[:cut], lines[cut:]
    ngram = ritornel.train(training, model="ngram")
    network = ritornel.train(training, model="lstm", relations="repeat", valid=held_out, threads=1)
    models = {"5-gram": ngram, "mixture": ritornel.mix([network, ngram], held_out, threads=1)}
    for lists in ("easy", "unrestricted"):
        for (name, model), penalty in product(models.items(), (None, 7)):
            dev, test = (
                Rescoring(predictors(model)[0], reading_of(model), read_nbest(str(data / part / lists)), penalty)
                for part in ("dev", "test")
            )
            totals = test.totals(dev.tuned())
            rates = (
                "{} {:.1f} ({:.1f} to {:.1f})".format(
                    rate, *(totals[f"wer_{rate}{end}"] for end in ("", "_low", "_high"))
                )
                for rate in ("before", "after", "change", "oracle")
            )
            print(lists, name, f"penalty {penalty}" if penalty else "spelling", *rates, sep="\t", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
