"""A grammar as a programmer would write it: tokens in capitals, and with the gaps between them left out."""

from ritornel.core.brackets import CLOSERS
from ritornel.core.law import Symbol, counted, either, quoted
from ritornel.data.vocabulary import END
from ritornel.rules.export.expressions import Characters, Expression, Name, Repeat, Series, Text, leaves
from ritornel.rules.export.notation import Notation, in_quotes, visible
from ritornel.rules.grammar.enclosures import COMMENT, TEXT
from ritornel.rules.grammar.markup import ASIDE, OTHER_WORD
from ritornel.rules.grammar.recogniser import Recogniser, Threads, may_end
from ritornel.rules.grammar.syntax import BLANK, CLOSING, GAP, LAST_COMMENT, OPENING, Syntax

_FEW_LETTERS = 80  # of ASCII. A class that has more is better said by what it lacks
_FEW_TOKENS = 8  # that a reason lists in full
_ENDINGS = {quoted(mark) for mark in [*CLOSERS.values(), ";"]} | {"the end"}
_TOKEN_NAMES = {"text": "text", OPENING.name: "a name", CLOSING.name: "a name"}
_TOKEN_NAMES |= {OTHER_WORD.name: "a name", ASIDE.name: "text"}


class _Readable(Notation):
    def __init__(self, syntax: Syntax) -> None:
        self._tokens = syntax.tokens

    def written(self, expression: Expression) -> str:
        if isinstance(expression, Series):
            parts = _shown(expression)
            return self.written(parts[0]) if len(parts) == 1 else " ".join(map(self.part, parts))
        return super().written(expression)

    def part(self, expression: Expression) -> str:
        return super().part(_bare(expression))

    def unit(self, expression: Expression) -> str:
        return super().unit(_bare(expression))

    def text(self, text: str) -> str:
        return f"'{text}'" if text and set(text) == {'"'} else in_quotes(text)

    def in_class(self, character: str) -> str:
        return f"\\{character}" if character in "[]\\^-" else visible(character)

    def characters(self, characters: Characters) -> str:
        """Where all that is not ASCII is among letters, it is one range at the end."""
        beyond = ~Characters.within([(0, 0x7F)])
        if not beyond - characters and 0 < len(characters - beyond) < _FEW_LETTERS:
            return f"[{self.ranges(characters - beyond)}\\x80-…]"
        return super().characters(characters) if ~characters else "."

    def name(self, name: str) -> str:
        return name.upper() if name in self._tokens else name


def _shown(series: Series) -> list[Expression]:
    return [part for part in series.parts if part not in (GAP, BLANK, Repeat(LAST_COMMENT, 0, 1))]


def _bare(expression: Expression) -> Expression:
    return _shown(expression)[0] if isinstance(expression, Series) and len(_shown(expression)) == 1 else expression


def rule_lines(syntax: Syntax) -> list[str]:
    notation = _Readable(syntax)
    hidden = (GAP.name, BLANK.name, CLOSING.name, LAST_COMMENT.name)
    shown = {name: notation.written(body) for name, body in syntax.rules.items() if name not in hidden}
    if OTHER_WORD.name in shown:  # which is spelled a letter at a time
        shown[OTHER_WORD.name] = "any name but the keywords above"
    return [f"{notation.name(name)}: {body}" for name, body in shown.items()]


def sentences(syntax: Syntax) -> list[str]:
    kinds = counted(len(syntax.brackets), "kind")
    found = [f"A grammar of nested text, with {kinds} of bracket." if syntax.brackets else "A grammar of commands."]
    if GAP.name in syntax.rules:
        skipped = "Spaces, line breaks and comments" if COMMENT in syntax.rules else "Spaces and line breaks"
        found.append(f"{skipped} may stand between tokens.")
    if CLOSING.name in syntax.rules:
        found.append("SAME_TAG repeats the TAG of its element.")
    return found


def demand(recogniser: Recogniser, threads: Threads, symbol: Symbol) -> str:
    """What must come next: a closer that is owed, where that is the likely fault, and otherwise any token that may."""
    node, stack, name = threads[0]
    closes_tag = any(read.token == CLOSING for _, read in node.reads)
    if node.comparing and (name or str(symbol).isalnum()):
        rest = f"{quoted(name)}, the rest" if name else "the end"
        return f"The grammar expects {rest} of the name that opened this element"
    if closes_tag and name:
        return f"The grammar expects {quoted(name)}, the name that opened this element"

    phrases = _next_tokens(threads)
    is_a_closer = symbol in CLOSERS.values()
    rule = recogniser.innermost(node)
    if stack is None and is_a_closer and may_end(threads):
        return "The grammar expects no closing bracket, since none is open"
    if rule is not None and (symbol == END or is_a_closer):
        opener, *_, closer = (leaf for leaf in leaves(recogniser.syntax.rules[rule]) if isinstance(leaf, Text))
        if name and symbol == END and any(read.token == Name(TEXT) for _, read in node.reads):
            return f"The grammar expects the element {quoted(name)} to be closed"
        if not name and _token_words(closer) in phrases and (symbol == END or len(phrases) > _FEW_TOKENS):
            return f"The grammar expects {_token_words(closer)} for the {_token_words(opener)} that is still open"
    return f"The grammar expects {either(phrases)}"


def _next_tokens(threads: Threads) -> list[str]:
    """One that might merely go on is not mentioned. Of many, those come first that end something."""
    phrases = []
    for node, _, _ in threads:
        reads = [read for _, read in node.reads if read.token != BLANK]
        fresh = [read for read in reads if read.is_first and read.token not in (Name(COMMENT), LAST_COMMENT)]
        phrases += [_token_words(read.token) for read in fresh]
        if not (fresh or node.accepts):
            phrases += [_rest_words(read.token) for read in reads if not read.is_first] or ["a space"]
    if may_end(threads):
        phrases.append("the end")
    phrases = list(dict.fromkeys(phrases))
    if len(phrases) > _FEW_TOKENS:
        phrases.sort(key=lambda phrase: phrase not in _ENDINGS)
    return phrases


def _token_words(token: Text | Name) -> str:
    if isinstance(token, Text):
        return quoted(token.text.strip() or token.text)
    return _TOKEN_NAMES.get(token.name, f"a {token.name.replace('_', ' ')}")


def _rest_words(token: Text | Name) -> str:
    return f"the rest of {_token_words(token)}"
