"""Programs that turn a row's inputs into its target, found from a few pairs.

- The language: `primitives/`, `language.py` (programs, and running them), `costs.py`, `storage.py`.
- From the inputs up: `enumeration.py` makes programs in order of cost, from `leaves.py` and `operators.py`.
- From the targets down: `deduction.py` meets a `specification.py` by `concatenation.py`, `repetition.py`,
  `inverses.py`, `loops.py` with `alignment.py`, and `conditions.py`. `proposals/` offers it dates, times and decimals.
- `search.py` runs both on `examples.py` with growing `effort.py`, under `settings.py`; `refusal.py` says why it failed.
- `rewriting/` searches for rules over words.
- What is unsure: `doubts.py`, from `rivals.py`, `shapes.py`, `impossible.py` and `coincidence.py`; `advice.py`
  names the next example.
- For people: `wording.py`, `steps.py` and `export/`.
- As a model: `fit.py`, `predictor.py` and `cells.py`.
"""

from ritornel.core.family import Family

FAMILY = Family(__name__, {"program": f"{__name__}.predictor:ProgramModel"}, models=("auto", "program"), pairs=True)
