"""`ritornel convert`."""

from pathlib import Path
from typing import Annotated

import typer

from ritornel.errors import InputError
from ritornel.files import check_not_among, check_writable


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="An ARPA file, or a model file that holds an n-gram.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The other kind. ARPA may end in .gz, .xz or .bz2.")],
) -> None:
    """Turn an ARPA file into a model file, which loads far faster, or an n-gram model into an ARPA file."""
    check_not_among(output, [source])
    check_writable(output)

    import logging

    from ritornel.api.model import load
    from ritornel.api.parts import members, reading_of
    from ritornel.data.decoding import plain_suffix
    from ritornel.models.arpa_file import is_arpa, write_arpa
    from ritornel.models.ngram import NgramPredictor

    model, suffix = load(source), plain_suffix(output)
    predictor = members(model)[0].predictor
    if suffix == ".model" or (suffix != ".arpa" and is_arpa(source)):
        model.save(output)
        return
    if not isinstance(predictor, NgramPredictor):
        raise InputError(f"only an n-gram can be written as ARPA, and this is a {predictor.kind} model", source)
    write_arpa(predictor, output)
    reading = reading_of(model)
    if reading.tokens != "whitespace" or reading.lowercase:
        flags = f"--tokens {reading.tokens}" + " --lowercase" * reading.lowercase
        logging.getLogger("ritornel").warning("ARPA does not record %s; give that again when you score.", flags)
