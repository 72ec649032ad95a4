from types import SimpleNamespace

import pandas as pd

from ritornel.api.tasks import run_once
from ritornel.papers import stack_rnn
from ritornel.papers.request import Request
from ritornel.tasks.table import find_task


def test_a_baseline_is_chosen_on_validation_and_not_on_the_test(tmp_path, monkeypatch):
    def run(task, seed, sizes, options):
        faster = options["rate"] == max(stack_rnn._RATES["lstm"])
        validation = SimpleNamespace(accuracy=1, mean_loss=0.1 if faster else 0.2)
        return SimpleNamespace(validation=validation, table=pd.DataFrame({"sequence_accuracy": [1 - faster] * 60}))

    monkeypatch.setattr(stack_rnn, "run_once", run)
    (table,) = stack_rnn.reproduce(Request(tmp_path, only=("LSTM", "counting")))
    assert (table.title, table.rows) == ("Counting", ["LSTM"])
    assert [cell.mean for cell in table.cells.values()] == [0] * 5


def test_a_model_is_validated_on_sizes_that_it_did_not_train_on():
    options = {"model": "ngram", "order": 9, "up_to": 3, "examples": 5, "samples": 1}
    whole, part = (run_once(find_task("anbn"), 1, [1], options | {"train_share": share}) for share in (1, 0.5))
    assert whole.validation.perfect
    assert not part.validation.perfect
