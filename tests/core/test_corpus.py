import numpy as np
from helpers import corpus_of, write_lines

from ritornel.core.corpus import Tally
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources


def read(data, end=True, **options):
    tally = Tally(Sources(data).read(reading := Reading(**options)), reading, end)
    return tally.corpus(tally.vocabulary())


def test_a_sequence_keeps_its_place_through_every_division(tmp_path):
    path = write_lines(tmp_path / "train.txt", [[str(line)] * 3 for line in range(1, 31)])
    corpus = read(path, end=False)
    for part in (corpus.with_ends(), corpus.select([7, 2]), *corpus.hold_out(0.3, np.random.default_rng(0))):
        for index in range(len(part)):
            assert part.place(index) == f"{path}:{part.vocabulary.symbols[part[index][0]]}"


def test_places_of_cases_lists_and_stretches(tmp_path):
    (path := tmp_path / "log.csv").write_text("case,step\nx,a\ny,b\nx,c\n")
    assert read(path, sequence="case", symbol="step").place(1) == f"{path}:3"
    assert corpus_of([["a"], ["b"], ["c"]]).select([2]).place(0) == "sequence 3"
    held = corpus_of([["a"] * 3000, ["b"] * 3000]).hold_out(0.2, np.random.default_rng(0))[1]
    assert [held.place(index) for index in range(len(held))] == ["sequence 1"] * 2 + ["sequence 2"] * 2
