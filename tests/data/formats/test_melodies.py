"""One tune in every format, and then what is particular to each."""

import gzip
import zipfile

import pytest
import symusic

from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError

# In 3/4: a pickup, a grace note, a tie over the bar line, a rest and a triplet, with words and chord symbols.
PITCHES = [67, 72, 66, 64, 65, 67, 60]
ONSETS = [2, 3, 5, 8, 8 + 1 / 3, 8 + 2 / 3, 9]
DURATIONS = [1, 2, 2, 1 / 3, 1 / 3, 1 / 3, 3]

KERN = """!!!OTL: Tune
**kern\t**text
*M3/4\t*
4g\tla
=1\t=1
8ddq\t.
2cc\tfa
[4f#\tde
=2\t=2
4f#]\t.
4r\t.
12e\t.
12f\t.
12g\t.
=3\t=3
2.c\t.
==\t==
*-\t*-
"""
ABC = 'X:1\nT:Tune\nM:3/4\nL:1/4\nK:C\nG|"C"{d}c2 ^F-|F z (3E/F/G/|!fermata!C3|]\nw: la fa de\n'


def xml_note(pitch, duration, extra=""):
    sound = "<rest/>"
    if pitch:
        sound = f"<pitch><step>{pitch[0]}</step><alter>{int('#' in pitch)}</alter><octave>{pitch[-1]}</octave></pitch>"
    return f"<note>{sound}{f'<duration>{duration}</duration>' if duration else '<grace/>'}{extra}</note>\n"


def xml_score(*measures, attributes=""):
    time = "<time><beats>3</beats><beat-type>4</beat-type></time>"
    first = f"<attributes><divisions>3</divisions>{time}{attributes}</attributes>"
    body = "".join(f'<measure number="{n}">{first * (n == 0)}{text}</measure>' for n, text in enumerate(measures))
    return f'<?xml version="1.0"?>\n<score-partwise><part id="P1">{body}</part></score-partwise>'


XML = xml_score(
    xml_note("G4", 3, "<lyric><text>la</text></lyric>"),
    "<harmony/>" + xml_note("D5", 0) + xml_note("C5", 6) + xml_note("F#4", 3, '<tie type="start"/>'),
    xml_note("F#4", 3, '<tie type="stop"/>') + xml_note("", 3) + "".join(xml_note(p, 1) for p in ("E4", "F4", "G4")),
    xml_note("C4", 9),
)


def midi(*tracks):
    score = symusic.Score(480)
    score.time_signatures.append(symusic.TimeSignature(0, 3, 4))
    for name, notes in tracks:
        track = symusic.Track(name, is_drum=name == "drums")
        for pitch, onset, duration in notes:
            track.notes.append(symusic.Note(round(onset * 480), round(duration * 480), pitch, 80))
        score.tracks.append(track)
    return score.dumps_midi()


@pytest.fixture
def read(tmp_path):
    def records(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(Sources(tmp_path / name).read(Reading.parse(options)))

    return records


def pitches(record):
    return list(map(int, record.symbols))


WRITTEN = {"tune.krn": KERN, "tune.abc": ABC, "tune.musicxml": XML}
TUNE = list(zip(PITCHES, ONSETS, DURATIONS, strict=True))


@pytest.mark.parametrize("name", [*WRITTEN, "tune.mid"])
def test_every_format_gives_the_same_notes(read, name):
    (record,) = read(name, WRITTEN.get(name) or midi(("tune", TUNE), ("drums", [(36, 3, 1)])))
    assert pitches(record) == PITCHES
    assert record.features["onset"] == pytest.approx(ONSETS, abs=1e-5)
    assert record.features["duration"] == pytest.approx(DURATIONS, abs=1e-5)
    assert record.features["beat"] == pytest.approx([onset % 3 for onset in ONSETS], abs=1e-5)
    assert (record.features["bar"] - name.endswith("mid")).tolist() == [0, 1, 1, 2, 2, 2, 3]
    assert record.name == ("1 Tune" if name.endswith("abc") else "tune")


@pytest.mark.parametrize("name", WRITTEN)
def test_grace_notes_are_kept_on_request(read, name):
    (record,) = read(name, WRITTEN[name], grace=True)
    assert pitches(record) == [67, 74, *PITCHES[1:]]
    assert (record.features["onset"][1], record.features["duration"][1]) == (3, 0)


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_marks_line_ends_and_compression_change_nothing(read, name, encoding):
    content = gzip.compress(WRITTEN[name].replace("\n", "\r\n").encode(encoding))
    (record,), (plain,) = read(name + ".gz", content), read(name, WRITTEN[name])
    assert (record.symbols, record.rows, record.name) == (plain.symbols, plain.rows, plain.name)


@pytest.mark.parametrize("name", ["tune.krn", "tune.abc"])
def test_a_title_may_be_in_any_code_page(read, caplog, name):
    (record,) = read(name, WRITTEN[name].replace("Tune", "Frühling über Åland").encode("cp437"))
    assert pitches(record) == PITCHES and not caplog.messages


def test_rows_are_the_lines_of_the_notes(read):
    assert read("a.krn", KERN)[0].rows == [4, 7, 8, 12, 13, 14, 16]
    assert read("a.xml", XML)[0].rows == [2, 4, 5, 8, 9, 10, 11]


@pytest.mark.parametrize(
    ("predict", "symbols"),
    [("duration", "1 2 2 0.333"), ("ioi", "0 1 2 3"), ("pitch+duration", "67:1 72:2 66:2 64:0.333")],
)
def test_lengths_can_be_the_symbols(read, predict, symbols):
    assert read("a.krn", KERN, predict=predict)[0].symbols[:4] == symbols.split()


def test_a_grid_evens_out_a_performance(read):
    played = midi(("", [(60, 0.02, 0.9), (62, 0.97, 0.45), (64, 1.53, 0.4)]))
    assert read("a.mid", played, predict="ioi", grid=4)[0].symbols == ["0", "1", "0.5"]


def test_legato_is_a_melody(read):
    (record,) = read("a.mid", midi(("", [(60, 0, 1.1), (62, 1, 1.2), (59, 2, 1)])))
    assert (pitches(record), record.features["duration"].tolist()) == ([60, 62, 59], [1, 1, 1])


@pytest.mark.parametrize(
    ("name", "content", "part"),
    [
        ("a.krn", '**kern\t**kern\n*I"Low\t*\n=1\t=1\n2.r\t2.g\n=2\t=2\n2.C\t4a\n.\t2b\n*-\t*-\n', "low"),
        ("a.abc", "X:1\nM:3/4\nL:1/4\nK:C\nV:1\nG3|AB2|\nV:low\nz3|C,3|\n", "low"),
        ("a.mid", midi(("", [(67, 0, 3), (69, 3.02, 0.98), (71, 4, 2)]), ("Low", [(48, 3, 3)])), 2),
    ],
    ids=["kern", "abc", "midi"],
)
def test_polyphony_names_the_bar_and_both_ways_out_work(read, name, content, part):
    with pytest.raises(InputError, match=rf"{name}.*bar 2 .*--voice top.*--part"):
        read(name, content)
    assert pitches(read(name, content, voice="top")[0]) == [67, 69, 71]
    assert pitches(read(name, content, part=part)[0]) == [48]
    with pytest.raises(InputError, match="no part 'oboe'"):
        read(name, content, part="oboe")


def test_musicxml_chords_second_voices_and_transposition(read):
    voices = xml_note("C4", 9) + xml_note("E4", 9, "<chord/>") + "<backup><duration>6</duration></backup>"
    score = xml_score(voices + xml_note("G4", 3), attributes="<transpose><chromatic>-2</chromatic></transpose>")
    (record,) = read("a.xml", score, voice="top")
    assert (pitches(record), record.features["onset"].tolist()) == ([62, 65], [0, 1])


def test_compressed_musicxml(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.mxl", "w") as archive:
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="in/s.xml"/></container>')
        archive.writestr("in/s.xml", XML)
    assert pitches(next(Sources(tmp_path).read(Reading()))) == PITCHES


def test_kern_spines_split_and_join(read):
    (record,) = read("a.krn", "**kern\n4c\n*^\n2e\t4d\n.\t4g\n*v\t*v\n4CC-\n*-\n", voice="top")
    assert (pitches(record), record.features["onset"].tolist()) == ([60, 64, 67, 35], [0, 1, 2, 3])


def ending(number, kind, repeat=""):
    return f'<barline><ending number="{number}" type="{kind}"/>{repeat}</barline>'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.abc", "X:1\nK:C\nC|:D|1 E:|2 F||G|]"),
        ("a.krn", "**kern\n*>[I,A,A1,A,A2]\n*>I\n4c\n*>A\n4d\n*>A1\n4e\n=:|!\n*>A2\n4f\n4g\n*-"),
        (
            "a.xml",
            xml_score(
                xml_note("C4", 9),
                '<barline><repeat direction="forward"/></barline>' + xml_note("D4", 9),
                ending(1, "start") + xml_note("E4", 9) + ending(1, "stop", '<repeat direction="backward"/>'),
                ending(2, "start") + xml_note("F4", 9) + ending(2, "discontinue"),
                xml_note("G4", 9),
            ),
        ),
    ],
    ids=["abc", "kern", "musicxml"],
)
def test_repeats_are_played_on_request(read, name, content):
    assert pitches(read(name, content)[0]) == [60, 62, 64, 65, 67]
    assert pitches(read(name, content, repeats="expand")[0]) == [60, 62, 64, 62, 65, 67]


@pytest.mark.parametrize(
    ("tune", "expected"),
    [
        ("K:C\n^F F f|F", [66, 66, 78, 65]),
        ("%%propagate-accidentals octave\nK:C\n^F F f", [66, 66, 77]),
        ("K:Ador\nF C =F F", [66, 60, 65, 65]),
        ("K:Bb minor\nG C", [66, 60]),
        ("K:D Phr ^f\nF E B", [66, 63, 70]),
        ("K:G\nF [K:F] F B\nK:clef=bass octave=-1\nB", [66, 65, 70, 58]),
        ("K:C\nC, c' __D ^^D % E", [48, 84, 60, 64]),
        ("K:C\nC::D:|E", [60, 60, 62, 62, 64]),
        ("K:C\n|:C|[1,2 D:|[3 E|]", [60, 62, 60, 62, 60, 64]),
        ("K:C\nC|1D:|2E||F|1G:|2A||", [60, 62, 60, 64, 65, 67, 65, 69]),
        ("P:(AB)2A\nK:C\nP:A\nC|\nP:B\nD|", [60, 62, 60, 62, 60]),
        ("K:C\nC D|\n\nE F|\n\nA dance from Cadiz", [60, 62, 64, 65]),
        ("K:C\nC D|\n\nPolkas | Slides |\nK:eep going", [60, 62]),
        ("K:C\nC|\nw:| a\n+:| bed\nW::: faded\ns:|C\nD:|", [60, 62, 60, 62]),
        ("K:C\n+<(+C +D.S.+D +fff+E +CE+F+DG+", [60, 62, 64, 64, 65, 67]),
        ("I:decoration +\nK:C\n+cadd+C", [60]),
        ("I:linebreak $ !\nK:C\nC!DE!F!+trill+G! !fermata!A", [60, 62, 64, 65, 67, 69]),
        ('K:C\n"^m\\"a\\"ed"C !D.C. al fine!D', [60, 62]),
        ("K:Dmix=f\nF C", [65, 60]),
        ("K:Em=f\nF C [K:E m=f]F C", [65, 60, 66, 61]),
        ("K:Aexp=c_e\nC E F", [60, 63, 65]),
        ("K:B\u266d\nB [K:alto]B [K:gregorian]B [K:clef=none]B [K:none]B", [70, 70, 70, 70, 71]),
        ("K:G\n% why\n+:=f t=1\nF", [66]),
        ('V:a\tnm="bass t=3" clef=G-8\nK:C\nc [K:treble]c', [60, 72]),
        ("K:C\n[|:C:::D:]E|::F::|", [60, 60, 62, 62, 64, 65, 65, 65]),
        ("K:C\nC||D:|E||F:||:G||A:|", [60, 62, 60, 62, 64, 65, 65, 67, 69, 67, 69]),
        ("K:C\n|:^F-|1F C:|2F D|]", [66, 60, 66, 62]),
        ("P:A3\nK:C\nP:A\nC|[1D:|[2E:|[3F|]", [60, 62, 60, 64, 60, 65]),
        ("P:BA\nK:C\nP:A\nV:1\nc|\nV:2\nC|\nP:B\nV:1\nd|\nV:2\nD|", [74, 72]),
    ],
)
def test_abc_pitches(read, tune, expected):
    assert pitches(read("a.abc", f"X:1\n{tune}\n", repeats="expand", voice="top")[0]) == expected


@pytest.mark.parametrize(
    ("tune", "durations"),
    [
        ("M:2/4\nK:C\nC C2", [0.25, 0.5]),
        ("M:C\nK:C\nC// C3/ C/4", [0.125, 0.75, 0.125]),
        ("L:1/4\nK:C\nC>D E<<F", [1.5, 0.5, 0.25, 1.75]),
        ("L:1/4\nK:C\n(3:2:2C2D E [EG]2-[EG]", [4 / 3, 2 / 3, 1, 3]),
        ("L:1/4\nK:C\nC{(3a<b-a}C{g}>C", [1, 1.5, 0.5]),
        ("L:1/4\nK:C\n|:C|1D E-:|2E2|]", [1, 1, 1, 2]),
    ],
)
def test_abc_lengths(read, tune, durations):
    assert read("a.abc", f"X:1\n{tune}\n", voice="top")[0].features["duration"] == pytest.approx(durations, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "content", "expected", "warning"),
    [
        ("a.abc", "%abc-2.1\nX:1\nK:C\nC|\n\nD|E|\n", [[60]], "line 6: music after an empty line"),
        ("a.abc", "X:1\nK:C\nC|\n\nA variant\nD|E|\n", [[60]], "line 6: music after an empty line"),
        ("a.abc", "X:1\nK:C\nC|\nN:Heard at\nthe spring fair\nD|\n", [[60, 62]], "line 5: a line of words"),
        ("a.abc", "X:1\nK:C\n\nLost in a fire\nX:2\nK:C\nD\n", [[62]], "line 1: a tune has no music"),
        ("a.abc", "X:1\nK:C\nC# D\n", [[60, 62]], "line 3: '#' means nothing"),
        ("a.krn", "**kern\n*M2/4\n*-\n\x1a", [[]], "has no music"),
        ("a.xml", XML.replace("<alter>0", "<alter>-0.5"), [PITCHES], "line 2: microtones"),
    ],
    ids=range(7),
)
def test_what_is_not_read_as_written_gets_one_warning(read, caplog, name, content, expected, warning):
    assert list(map(pitches, read(name, content))) == expected
    assert [warning in message for message in caplog.messages] == [True]


def test_an_empty_musicxml_bar_is_silence(read):
    score = xml_score(xml_note("C4", 9), "<harmony/>", "", xml_note("D4", 9))
    assert read("a.xml", score)[0].features["onset"].tolist() == [0, 9]
    assert read("a.xml", score.replace('"2"', '"2" implicit="yes"'))[0].features["onset"].tolist() == [0, 6]


def test_a_bad_tune_or_file_is_named_and_can_be_skipped(tmp_path, caplog):
    (tmp_path / "a.abc").write_text(f"{ABC}\nX:2\nK:C\nC D ^ E\n\nX:3\nK:C\nC\n")
    (tmp_path / "b.krn").write_text(KERN.replace("2cc", "cc"))
    (tmp_path / "c.krn").write_text(KERN)
    with pytest.raises(InputError, match=r"a\.abc, line 11: .*--skip-bad"):
        list(Sources(tmp_path).read(Reading()))
    assert [record.name for record in Sources(tmp_path).read(Reading(skip_bad=True))] == ["1 Tune", "3", "c"]
    assert "b.krn, line 7: 'cc' has no duration" in caplog.text
    with pytest.raises(InputError, match="nothing is left"):
        list(Sources(tmp_path / "b.krn").read(Reading(skip_bad=True)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mid", b"MThd\0\0", "not a readable MIDI"),
        ("a.mxl", b"PK\3\4", "not a readable .mxl"),
        ("a.xml", "<html/>", "not a MusicXML score"),
        ("a.xml", XML[:300], "line 2: not valid XML"),
        ("a.xml", XML.replace("<step>C", "<step>H"), "line 4: cannot read the <note> in bar 1"),
        ("a.krn", KERN.replace("2cc\tfa", "2cc"), "line 7: 1 tab-separated"),
        ("a.krn", "**kern\n4r\n*-\n", "has no notes"),
        ("a.krn", "**kern\n4ccccccccc\n*-\n", "outside MIDI"),
        ("a.abc", "Some words\n", "there is no tune"),
        ("a.abc", "X:1\nT:A\nC D|\n", "has no K: line"),
        ("a.abc", "X:1\nK:Es\nC\n", "line 2: K:Es is not a key"),
        ("a.abc", "X:1\nK:D ^/f\nF\n", "line 2: .* whole semitones"),
        ("a.krn", "**kern\n*M2/4\n", "has no notes"),
    ],
)
def test_damaged_files(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize("folder", ["nova-kern", "nova-midi"])
def test_nova_scotia_gives_the_benchmark_pitches(shared_data, folder):
    rows = [line.split("\t") for line in (shared_data / "melodies/benchmark/nova.tsv").read_text().splitlines()[1:]]
    records = Sources(shared_data / "melodies" / folder).read(Reading())
    expected = {name: notes.split() for name, _, notes in rows}
    found = {record.name: record.symbols for record in records}
    if folder == "nova-kern":  # it ties two pitches in its last bars, and the benchmark has lost the second
        assert found["nova058"].pop(-5) == "57"
    assert found == expected


def test_a_tie_between_two_pitches_keeps_both(tmp_path):
    (tmp_path / "a.krn").write_text("**kern\n[4g\n4g]\n[4a\n4g]\n*-\n")
    assert next(Sources(tmp_path / "a.krn").read(Reading())).symbols == ["67", "69", "67"]


def test_a_kern_duration_has_no_decimal_point(tmp_path):
    (tmp_path / "a.krn").write_text("**kern\n4.c\n2.5d\n*-\n")
    with pytest.raises(InputError, match=r"line 3: .* decimal point"):
        list(Sources(tmp_path / "a.krn").read(Reading()))


def test_a_voice_that_is_described_twice_keeps_both_descriptions(tmp_path):
    (tmp_path / "a.abc").write_text('X:1\nV:1 octave=-1\nV:1 name="Low"\nK:C\nV:1 clef=bass\nC|\n')
    assert next(Sources(tmp_path / "a.abc").read(Reading(part="Low"))).symbols == ["48"]


def test_nottingham_abc_plays_as_its_midi_files_do(shared_data):
    folder = shared_data / "melodies/nottingham"
    tunes = Sources(folder / "ashover.abc").read(Reading(repeats="expand", voice="top"))
    for number, tune in zip((1, 2, 3), tunes, strict=False):
        (played,) = Sources(folder / f"ashover{number}-with-chords.mid").read(Reading(part=1))
        assert tune.symbols == played.symbols
        assert tune.features["onset"] == pytest.approx(played.features["onset"], abs=0.01)
