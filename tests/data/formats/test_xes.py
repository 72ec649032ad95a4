import math

import pandas as pd
import pytest
from helpers import quick_model

import ritornel
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError

LOG = """<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="default"/></global>
<trace><string key="concept:name" value="c1"/>
<event><string key="concept:name" value="Pay &amp; go"/><date key="time:timestamp" value="2024-03-01T09:30Z"/></event>
<event><string key="concept:name" value="Open"/><date key="time:timestamp" value="2024-03-01T10:00:00+02:00"/></event>
</trace><trace>
<event><string key="concept:name" value="Open"/><date key="time:timestamp" value="2024-03-02T10:00:00Z"/>
<string key="org:resource" value="desk"/></event>
</trace></log>"""


def read(tmp_path, text=LOG, **options):
    (tmp_path / "log.xes").write_text(text)
    return list(Sources(tmp_path / "log.xes").read(Reading().updated(options)))


def test_traces_are_sequences_of_activities(tmp_path):
    first, second = read(tmp_path)
    assert (first.name, first.symbols, first.rows) == ("c1", ["Pay & go", "Open"], [4, 5])
    assert (second.name, second.cells[0]["org:resource"], first.cells[0]["org:resource"]) == ("2", "desk", "")


def test_events_are_sorted_by_time_with_its_zone(tmp_path):
    assert read(tmp_path, sort_by="time:timestamp")[0].symbols == ["Open", "Pay & go"]


def test_the_columns_that_a_model_remembers_from_a_table_give_way(tmp_path):
    (tmp_path / "log.xes").write_text(LOG)
    first, _ = Sources(tmp_path / "log.xes").read(Reading(sequence="Case", symbol="Step", sort_by="When"))
    assert first.symbols == ["Open", "Pay & go"]


EXPORT = """,concept:name,time:timestamp,case:concept:name,org:resource
0,Pay & go,2024-03-01 09:30:00+00:00,c1,
1,Open,2024-03-01 08:00:00+00:00,c1,
2,Open,2024-03-02 10:00:00+00:00,2,desk
"""


@pytest.mark.parametrize("trained_on", ["log.xes", "log.csv"])
@pytest.mark.parametrize("options", [{}, {"sequence": "case:concept:name", "symbol": "concept:name"}])
def test_a_model_reads_a_log_and_its_export_alike(tmp_path, trained_on, options):
    (tmp_path / "log.xes").write_text(LOG)
    (tmp_path / "log.csv").write_text(EXPORT)
    quick_model(tmp_path / trained_on, **options).save(tmp_path / "m")
    model = ritornel.load(tmp_path / "m")
    expected = model.score(tmp_path / "log.xes").surprisal.tolist()
    for export in tmp_path / "log.csv", pd.read_csv(tmp_path / "log.csv"):
        assert model.score(export).surprisal.tolist() == expected


def test_two_traces_of_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 6: two traces are named '2'"):
        read(tmp_path, LOG.replace("c1", "2"))


def test_an_event_without_the_symbol_is_named(tmp_path):
    with pytest.raises(InputError, match=r"line 4: .*org:resource"):
        read(tmp_path, sequence="case:concept:name", symbol="org:resource")


def test_names_that_differ_by_a_space_are_one_name(tmp_path):
    with pytest.raises(InputError, match="two traces are named '2'"):
        read(tmp_path, LOG.replace("c1", "2 "))


def test_the_logs_classifier_is_named_as_the_columns_to_give(tmp_path, caplog):
    text = LOG.replace("<trace>", """<classifier keys="concept:name 'org:resource'"/><trace>""", 1)
    assert read(tmp_path, text)[1].symbols == ["Open"] and "--symbol 'concept:name,org:resource'" in caplog.text
    assert read(tmp_path, text, sequence="case:concept:name", symbol="concept:name,org:resource")[1].symbols == [
        "Open+desk"
    ]


def test_the_standard_attributes_and_readable_times_come_unasked_and_do_not_sort(tmp_path):
    first, second = read(tmp_path)
    assert first.features["@"].tolist() == [1709285400, 1709280000] and second.features["@org:resource"] > 0
    assert not read(tmp_path, attributes="none")[0].features


@pytest.mark.parametrize("odd", ["soon", "", "2024-03-02T10:00:00"])
def test_one_odd_time_is_a_gap_among_the_others(tmp_path, caplog, odd):
    first, second = read(tmp_path, LOG.replace("2024-03-02T10:00:00Z", odd))
    assert first.features["@"].tolist() == [1709285400, 1709280000] and math.isnan(second.features["@"][0])
    assert "line 7: time:timestamp" in caplog.text


def test_the_time_zone_supplies_a_missing_offset(tmp_path, caplog):
    _, second = read(tmp_path, LOG.replace("2024-03-02T10:00:00Z", "2024-03-01T18:30:00"), time_zone="Asia/Tokyo")
    assert second.features["@"].tolist() == [1709285400] and not caplog.text


def test_an_unquoted_classifier_key_may_hold_a_space_and_training_must_choose(tmp_path):
    text = LOG.replace("org:resource", "Work Kind")
    text = text.replace("<trace>", '<classifier keys="Work Kind concept:name"/><trace>', 1)
    with pytest.raises(InputError, match="--symbol 'Work Kind,concept:name'"):
        read(tmp_path, text)
    assert read(tmp_path, text, sequence="case:concept:name", symbol="concept:name")[1].symbols == ["Open"]


def test_an_event_cannot_name_another_case(tmp_path):
    text = LOG.replace('"org:resource" value="desk"', '"case:concept:name" value="c1"')
    assert [record.name for record in read(tmp_path, text)] == ["c1", "2"]
