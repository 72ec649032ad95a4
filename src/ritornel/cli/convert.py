"""`ritornel convert`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ritornel.errors import InputError
from ritornel.files import check_writable

# Either kind may have one of these names, as in lm.3gram. Any other promises a format that is not written here.
_NEUTRAL = re.compile(r"|\.(lm|ngram|txt|out|tmp|\d.*)")


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="An ARPA file, or a model file that holds an n-gram.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The other kind. ARPA may end in .gz, .xz and so on.")],
) -> None:
    """Turn an ARPA file into a model file, which loads far faster, or an n-gram model into an ARPA file."""
    check_writable(output)

    from ritornel.api.model import load
    from ritornel.api.parts import members, reading_of
    from ritornel.data.decoding import plain_suffix
    from ritornel.models.ngram import arpa_file, importer
    from ritornel.models.ngram.predictor import NgramPredictor

    suffix, from_arpa = plain_suffix(output), importer.recognises(source)
    neutral = _NEUTRAL.fullmatch(suffix)
    to_model = suffix in (".model", ".safetensors") or (from_arpa and (neutral or suffix == ".bin"))
    if output.suffix.lower() != suffix if to_model else not (neutral or suffix == ".arpa"):
        raise InputError(f"convert writes .model, .arpa and compressed .arpa, not {output.suffix}", output)
    model = load(source)
    predictor = members(model)[0].predictor
    if to_model:
        model.save(output)
        return
    if not isinstance(predictor, NgramPredictor):
        raise InputError(f"only an n-gram can be written as ARPA, and this is a {predictor.kind} model", source)
    arpa_file.write(predictor, output, reading_of(model))
