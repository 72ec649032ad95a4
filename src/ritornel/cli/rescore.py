"""`ritornel rescore`."""

import contextlib
import math
import sys
from functools import partial
from typing import Annotated

import typer

from ritornel.cli.groups import AsJson, ModelPath, RawCells, TablePath, Threads
from ritornel.cli.printing import print_facts
from ritornel.errors import InputError

_file = partial(typer.Option, metavar="FILE")


def rescore(
    model: ModelPath,
    nbest: Annotated[str, typer.Argument(metavar="NBEST", help="A file or a folder of lists; - is standard input.")],
    references: Annotated[str | None, _file(help="Lines of an id and the right words.")] = None,
    costs: Annotated[list[str] | None, _file(help="Kaldi's KEY COST lines, lower being better; repeatable.")] = None,
    tune: Annotated[str | None, typer.Option(metavar="NBEST", help="Development lists to fit the weights on.")] = None,
    tune_references: Annotated[str | None, _file(help="Those of --tune.", show_default="--references")] = None,
    tune_costs: Annotated[list[str] | None, _file(help="Those of --tune.", show_default="--costs")] = None,
    weight: Annotated[float | None, typer.Option(help="Of the model's natural log.", show_default="1")] = None,
    length_penalty: Annotated[float | None, typer.Option(help="Charged for each word.", show_default="0")] = None,
    unknown_penalty: Annotated[
        float | None, typer.Option(min=0, help="In log10, what an unknown word pays in place of its spelling.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(help="rnnlm, kaldi, moses, table, counted or espnet.", show_default="detected")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Write every hypothesis, not only the best.")] = False,
    output: TablePath = None,
    raw_cells: RawCells = False,
    as_json: AsJson = False,
    threads: Threads = None,
) -> None:
    """Re-rank n-best lists, and give the word error rate where there are references."""
    if tune is not None and (weight is not None or length_penalty is not None):
        raise InputError("--tune fits --weight and --length-penalty; give it or them")
    if tune is None and (tune_references or tune_costs):
        raise InputError("--tune-references and --tune-costs describe the lists of --tune")
    if as_json and (output == "-" or (every and output is None)):
        raise InputError("--json takes standard output; name a file for the hypotheses with -o")
    if not all(math.isfinite(number or 0) for number in (weight, length_penalty, unknown_penalty)):
        raise InputError("weights and penalties must be finite numbers")

    from ritornel.api.mix import mix
    from ritornel.api.model import load
    from ritornel.api.parts import predictors, reading_of
    from ritornel.data.nbest import read_nbest
    from ritornel.scoring.rescoring import Rescoring
    from ritornel.scoring.word_errors import Weights
    from ritornel.scoring.writers import check_output, write_table
    from ritornel.threads import thread_count, using_threads

    check_output(output, raw_cells)
    utterances = read_nbest(nbest, format, costs or (), references)
    development = tune and read_nbest(tune, format, tune_costs or costs or (), tune_references or references)
    borrows = (references and not tune_references) or (costs and not tune_costs)
    if development and borrows and tune != nbest and {u.name for u in development} & {u.name for u in utterances}:
        cause = "shares ids with the lists to rescore, so it needs files of its own: --tune-references, --tune-costs"
        raise InputError(cause, tune)
    opened = load(model)
    (predictor,) = predictors(opened if len(predictors(opened)) == 1 else mix([opened]))
    with using_threads(thread_count(threads)):
        weights = Weights(1.0 if weight is None else weight, length_penalty or 0.0)
        if development:
            weights = Rescoring(predictor, reading_of(opened), development, unknown_penalty).tuned()
        rescoring = Rescoring(predictor, reading_of(opened), utterances, unknown_penalty)
    takes_stdout = output in (None, "-") and not as_json
    if output or takes_stdout:
        write_table(rescoring.table(weights, every), output, raw_cells=raw_cells)
    with contextlib.redirect_stdout(sys.stderr if takes_stdout else sys.stdout):
        print_facts(rescoring.totals(weights), as_json)
