"""The models that docs/use.md says are scored without PyTorch."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

STORED = Path(__file__).parents[1] / "compatibility"
NAMES = ["auto", "melody", "ngram", "ppm", "mixture", "elman", "gru", "untied", "stack", "symbol-queue", "classifier"]
PROGRAM = """
import json, sys
sys.modules["torch"] = None  # importing it now fails
import ritornel

probe, found = ["60", "62", "71", "60", "71", "50"], {}
for name in sys.argv[2:]:
    model = ritornel.load(f"{sys.argv[1]}/{name}.ritornel")
    if name == "classifier":
        found[name] = model.classify([probe]).probability.tolist()
    else:
        model.predict(probe), model.generate(probe, length=2), model.stream().feed("60")
        found[name] = model.score([probe]).surprisal.tolist()
print(json.dumps(found))
"""


def test_the_usual_models_give_their_scores_where_pytorch_is_missing():
    done = subprocess.run([sys.executable, "-c", PROGRAM, STORED, *NAMES], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found, expected = json.loads(done.stdout), json.loads((STORED / "scores.json").read_text())
    for name in NAMES:
        np.testing.assert_allclose(found[name], expected[name][: len(found[name])], atol=1e-3, err_msg=name)
