"""Programs that turn a row's inputs into its target, found from a few pairs."""

from ritornel.core.family import Family

FAMILY = Family(__name__, {"program": f"{__name__}.predictor:ProgramModel"}, models=("auto", "program"), pairs=True)
