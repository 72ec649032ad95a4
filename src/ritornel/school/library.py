"""A library that the learner queries through its output stream, and that answers with a sentence from its documents."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ritornel.errors import InputError
from ritornel.files import AnyPath

WORD = re.compile(r"\w+")
NOT_FOUND = "Nothing found."
_QUERY = re.compile(r"Library, find (.+)\.")
_SUFFIXES = (".txt", ".md")
_LONGEST = 300  # characters; a text with no full stops must not hold the channel for ever


def query(words: str) -> str:
    """What to say to have `words` looked up."""
    return f"Library, find {words}."


class Library:
    """Answers `Library, find WORDS.` with the first sentence that has all the words, whatever their case."""

    def __init__(self, documents: Iterable[str]) -> None:
        self._sentences = [sentence for document in documents for sentence in _split(document)]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, sentence in enumerate(self._sentences):
            for word in WORD.findall(sentence.lower()):
                self._places[word].append(place)

    @classmethod
    def read(cls, folder: AnyPath) -> "Library":
        """The .txt and .md files in and below `folder`, in sorted order, leaving out hidden and empty ones."""
        from ritornel.data.decoding import read_text

        root = Path(folder)
        if not root.is_dir():
            raise InputError("is not a folder; a library is a folder of .txt or .md files", root)
        library = cls(
            read_text(path)
            for path in sorted(root.rglob("*"))
            if path.suffix.lower() in _SUFFIXES
            and path.is_file()
            and path.stat().st_size
            and not any(part.startswith(".") for part in path.relative_to(root).parts)
        )
        if not library._places:
            raise InputError("has no words in any .txt or .md file", root)
        return library

    def find(self, words: str) -> str | None:
        """The first sentence that has all of `words`, if there is one."""
        places = [set(self._places.get(word, ())) for word in WORD.findall(words.lower())]
        common = set.intersection(*places) if places else set()
        return self._sentences[min(common)] if common else None

    def rare_words(self) -> list[str]:
        """The words, in lower case, that occur only once: each of them names a sentence."""
        return [word for word, places in self._places.items() if len(places) == 1]

    def respond(self, sentence: str) -> str | None:
        """The answer to a query; None if the sentence is not a query."""
        found = _QUERY.fullmatch(sentence)
        return (self.find(found[1]) or NOT_FOUND) if found else None


def _split(document: str) -> Iterable[str]:
    for paragraph in re.split(r"\n\s*\n", unicodedata.normalize("NFC", document)):
        for sentence in re.split(r"(?<=[.!?]) ", " ".join(paragraph.split())):
            yield from (part.strip() for part in re.findall(rf"\S.{{0,{_LONGEST}}}(?: |$)", sentence))
