import pytest

from ritornel.errors import InputError
from ritornel.school import FastLearner, World, run
from ritornel.school.library import Library


def test_a_walk():
    world = World({(0, -2): "bell", (1, -1): "wall"}, wanted=frozenset({"bell"}))
    for said, answer in [
        ("I look.", "There is nothing here."),
        ("I give you a bell.", "You have no bell."),
        ("I move forward.", "You moved."),
        ("I move forward.", "You can't move."),
        ("I look.", "There is a bell."),
        ("I pick up the drum.", "There is no drum here."),
        ("I pick up the bell.", "You picked up the bell."),
        ("I turn right.", "You turned right, you are now facing east."),
        ("I pick up the wall.", "You can't pick up the wall."),
        ("I give you a wall.", "I haven't asked you for a wall."),
        ("I give you a bell.", "You gave me a bell."),
        ("I sing.", None),
    ]:
        assert world.respond(said) == answer
    assert (world.position, world.objects, world.carried, world.given) == ((0, -1), {(1, -1): "wall"}, {}, {"bell": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_library_answers_from_a_folder(tmp_path, encoding):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "b.MD").write_bytes("Title\r\n\r\nThe café is\r\nred. The barn is red!".encode(encoding))
    (tmp_path / ".a.txt").write_text("A hidden barn.")
    (tmp_path / "empty.txt").touch()
    library = Library.read(tmp_path)
    assert library.respond("Library, find CAFÉ.") == "The café is red."
    assert library.respond("Library, find red barn.") == "The barn is red!"
    assert library.respond("Library, find hidden.") == "Nothing found."
    assert library.respond("Find barn.") is None


def test_no_word_is_lost_from_a_text_without_stops():
    words = [f"w{number}" for number in range(500)]
    library = Library([" ".join(words)])
    assert library.rare_words() == words
    assert len(library.find("w499")) < 320


def test_a_learner_looks_things_up_in_the_users_documents(tmp_path):
    lines = [f"On day {n} the ship{n} reached port{n} {'safely' if n % 2 else 'at last'}." for n in range(60)]
    (tmp_path / "log.txt").write_text(" ".join(lines))
    assert run(FastLearner(), "ask-library", library=tmp_path)["passed"] == 1


def test_unusable_libraries_are_refused(tmp_path):
    for folder, cause in ((tmp_path / "absent", "is not a folder"), (tmp_path, "has no words")):
        with pytest.raises(InputError, match=cause):
            Library.read(folder)
    (tmp_path / "a.txt").write_text("Too few words.")
    with pytest.raises(InputError, match="needs a library with 20 words"):
        run(FastLearner(), "word-after", library=tmp_path)
