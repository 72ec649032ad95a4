"""What a user may set of the search for a machine."""

from pydantic import Field

from ritornel.options import Options


class MachineSettings(Options):
    rounds: int = Field(12, ge=1)  # the most that a search for a machine takes, each of eight restarts
    patience: int = Field(3, ge=1)  # rounds without progress that end it
