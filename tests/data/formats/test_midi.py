"""MIDI files written byte by byte. A track is hexadecimal text, with 10 ticks to a quarter note unless stated."""

import pytest

from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError

TWO_NOTES = "00 903c40 0a 3c00 00 3e40 0a 803e00"
NAME = "00 ff0304 4c656164 "  # Lead


def chunk(kind, data):
    return kind + len(data).to_bytes(4) + data


def smf(*tracks, layout=1, division="000a"):
    header = chunk(b"MThd", bytes([0, layout, 0, len(tracks)]) + bytes.fromhex(division))
    return header + b"".join(chunk(b"MTrk", bytes.fromhex(track + "00 ff2f00")) for track in tracks)


@pytest.fixture
def notes(tmp_path):
    def read(content, **options):
        (tmp_path / "a.mid").write_bytes(content)
        (record,) = Sources(tmp_path / "a.mid").read(Reading.parse(options))
        return list(zip(*(record.features[name].tolist() for name in ("pitch", "onset", "duration")), strict=True))

    return read


@pytest.mark.parametrize(
    "content",
    [
        b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + smf(TWO_NOTES) + b"LIST\0\0\0\0",
        smf(TWO_NOTES, division="000a ffff"),
        smf(TWO_NOTES, "")[:-12],
        smf(TWO_NOTES).replace(b"MTrk", chunk(b"XFIH", b"MTrk") + b"MTrk"),
        smf("00 ff5902 63ff 00 f701f8 00 f8 00 d010 00 903c40 0a ff6000 00 3c00 00 c005 00 903e40 0a 3e00"),
        smf("00 903c40 0a 3c00", "00 903e40 0a 3e00", layout=2),
        smf("00 903c40 32 3c00 00 ff5103 0f4240 00 903e40 64 3e00", division="e704"),
        smf("00 903c40 0a 913e40 00 803c00 0a 813e00"),
    ],
    ids=["riff", "long header", "miscounted", "alien chunk", "odd events", "format 2", "smpte", "two channels"],
)
def test_the_same_notes_however_they_are_stored(notes, content):
    assert notes(content) == [(60, 0, 1), (62, 1, 1)]


def test_a_part_is_a_track_unless_one_track_holds_all(notes):
    in_turn, together = NAME + "00 903c40 0a 3c00 00 913e40 0a 3e00", "00 903c40 00 913e40 0a 3e00 00 903c00"
    assert len(notes(smf(in_turn, "00 923040 14 3000"), part=1)) == len(notes(smf(in_turn), part=1)) == 2
    assert len(notes(smf(in_turn, layout=0), part="lead")) == 2
    assert notes(smf(in_turn, layout=0), part=2) == [(62, 1, 1)]
    assert notes(smf(together), part=2) == [(62, 0, 1)]


@pytest.mark.parametrize(
    ("setup", "channel", "drums"),
    [
        ("", 9, True),
        ("00 b90079", 9, False),
        ("00 b10078", 1, True),
        ("00 b10078 00 0079", 1, False),
        ("00 b1007f", 1, False),
        ("00 f008 43104c00007e00f7 00 b1007f", 1, True),
        ("00 f00a 41104212401a15020ff7 00 ba0000", 10, True),
    ],
)
def test_drums_are_known_by_channel_or_bank(notes, setup, channel, drums):
    content = smf(setup, f"00 9{channel:x}2640 0a 2600")
    if drums:
        with pytest.raises(InputError, match="drums"):
            notes(content)
    else:
        assert notes(content) == [(38, 0, 1)]


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        ("00 903c40 0a 3e40 0a 3e00 00 3c40 05 3c00", [(60, 0, 1), (62, 1, 1), (60, 2, 0.5)]),
        ("00 903c40 0a b07b00 0a 903e40 14 b04000", [(60, 0, 1), (62, 2, 2)]),
        ("00 903c40 00 3c00 0a 3e40 00 3e00 00 4040 0a 4000", [(60, 0, 0.001), (64, 1, 1)]),
        ("00 903c40 0a 3c40 01 3c00 09 3c00", [(60, 0, 1), (60, 1, 1)]),
        ("00 903c40 02 3e40 02 3c00 08 3e00", [(60, 0, 0.2), (62, 0.2, 1)]),
    ],
    ids=["unreleased", "all notes off", "no length", "struck again", "released late"],
)
def test_where_notes_end(notes, track, expected):
    assert notes(smf(track)) == expected


def test_a_lower_part_does_not_interrupt_the_top_voice(notes):
    assert notes(smf("00 904840 1e 4800", "14 913040 14 3000"), voice="top") == [(72, 0, 3)]


@pytest.mark.parametrize("content", [smf(TWO_NOTES)[:-6], smf("00 3c40"), smf(TWO_NOTES, division="0000"), b"RIFF"])
def test_damage_is_refused(notes, content):
    with pytest.raises(InputError, match=r"a\.mid: not a readable MIDI"):
        notes(content)
