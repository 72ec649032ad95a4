import io

from ritornel.data import arriving
from ritornel.data.reading import Reading


def symbols(monkeypatch, content, **options):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    return [record.symbols for burst in arriving.bursts("-", Reading(**options)) for record in burst]


def test_lines_are_whole_wherever_the_bursts_end(monkeypatch):
    for size in 2, 3, 5, 100:
        monkeypatch.setattr(arriving, "_BURST", size)
        assert symbols(monkeypatch, "a b\r\nné\rc\n\nlast".encode()) == [["a", "b"], ["né"], ["c"], [], ["last"]]


def test_a_line_in_another_encoding_is_named_and_not_garbled(monkeypatch, caplog):
    content = "one\nдва\nthree\n".encode("cp1251")
    assert symbols(monkeypatch, content) == [["one"], ["three"]]
    assert "line 2" in caplog.text and "--encoding" in caplog.text
    assert symbols(monkeypatch, content, encoding="cp1251") == [["one"], ["два"], ["three"]]
