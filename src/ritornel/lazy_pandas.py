"""pandas, imported on first use. It would be a third of the time and memory that it takes to score a few lines."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import *  # noqa: F403
    from pandas import api as api
else:

    def __getattr__(name: str) -> object:
        if name.startswith("__"):  # the import system asks for these
            raise AttributeError(name)
        return getattr(importlib.import_module("pandas"), name)
