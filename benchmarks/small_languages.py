"""Small languages of our own, for `grammars.py`. In an option, `<name>` is a rule. The first ends soonest."""

import random
import re
import string

import lark

Rules = dict[str, list[str]]

_DEPTH = 7  # from which only first options are taken
_COMMON: Rules = {
    "letter": list(string.ascii_lowercase),
    "word": ["<letter>", "<letter><letter>", "<letter><word>"],
    "digit": list(string.digits),
    "number": ["<digit>", "<leading><digit>", "<leading><digit><digit>"],
    "leading": list("123456789"),
}

# These were used while the learner was written.
DEVELOPMENT: dict[str, Rules] = {
    "query": {
        "start": ["SELECT <columns> FROM <table>", "SELECT <columns> FROM <table> WHERE <test>"],
        "columns": ["<word>", "*", "<word>, <word>", "COUNT(<word>)"],
        "table": ["<word>", "(<start>) AS <word>"],
        "test": ["<atom>", "<atom> AND <test>", "<atom> OR <test>"],
        "atom": ["<word> = <value>", "<word> != <value>", "NOT <atom>", "(<test>)", "<word> IN (<start>)"],
        "value": ["<number>", "'<word>'"],
    },
    "blocks": {
        "start": ["<statement>", "<statement>; <start>"],
        "statement": [
            "<word> := <sum>",
            "print <sum>",
            "if <test> then <start> end",
            "if <test> then <start> else <start> end",
            "loop <start> end",
        ],
        "test": ["<sum> > <sum>", "<sum> = <sum>"],
        "sum": ["<term>", "<term> + <sum>"],
        "term": ["<word>", "<number>", "(<sum>)"],
    },
    "tags": {
        "start": [f"<open>{tag}<attributes>><content><open>/{tag}>" for tag in ("p", "em", "box", "row")],
        "open": ["<"],
        "attributes": ["", ' <word>="<word>"<attributes>'],
        "content": ["<word>", "<start>", "<start><content>", "<open>br/>"],
    },
    "lambda": {
        "start": ["<word>", "(<start> <start>)", "\\<word>.<start>", "let <word> = <start> in <start>", "<number>"],
    },
    "braces": {
        "start": ["<word>=<sum>;", "{<many>}", "unless(<sum>)<start>", "return <sum>;", "<word>(<arguments>);"],
        "many": ["", "<start><many>", "<start><start>"],
        "arguments": ["", "<sum>", "<sum>,<sum>"],
        "sum": ["<term>", "<term>+<sum>", "<term>&&<sum>", "!<term>"],
        "term": ["<word>", "<number>", "(<sum>)", "<word>[<sum>]"],
    },
    "trees": {
        "start": ["<tree>;"],
        "tree": ["<word>:<length>", "(<tree>,<tree>):<length>", "(<tree>,<tree>,<tree>)<word>:<length>"],
        "length": ["<digit>.<digit><digit>"],
    },
}
# These were first run once it worked, and have been looked at since.
HELD_OUT: dict[str, Rules] = {
    "clauses": {
        "start": ["<fact>.", "<fact> :- <facts>."],
        "facts": ["<fact>", "<fact>, <facts>"],
        "fact": ["<word>(<terms>)"],
        "terms": ["<term>", "<term>, <terms>"],
        "term": ["<word>", "X", "Y", "<number>", "<fact>", "[]", "[<terms>]", "[<term>|X]"],
    },
    "types": {
        "start": ["<simple>", "<simple> -> <start>", "<simple> | <start>"],
        "simple": ["int", "str", "List<open><start>>", "Map<open><start>, <start>>", "{<fields>}", "(<start>)?"],
        "open": ["<"],
        "fields": ["<word>: <start>", "<word>: <start>; <fields>"],
    },
    "recipes": {
        "start": ["<step>", "<step> then <start>"],
        "step": [
            "stir <number>",
            "add <number> g <word>",
            "wait",
            "twice ( <start> )",
            "until <state> ( <start> ) rest",
        ],
        "state": ["hot", "cold", "not <state>"],
    },
    "patterns": {
        "start": ["<run>", "<run>|<start>"],
        "run": ["<piece>", "<piece><run>"],
        "piece": ["<atom>", "<atom>*", "<atom>{<digit>,<digit>}"],
        "atom": ["<letter>", "(<start>)", "[<letter>-<letter>]", "."],
    },
}

_REFERENCE = re.compile(r"<([a-z]+)>")


def sentence(rules: Rules, rng: random.Random, rule: str = "start", depth: int = 0) -> str:
    options = _COMMON.get(rule) or rules[rule]
    option = rng.choice(options) if depth < _DEPTH or rule in _COMMON else options[0]
    return _REFERENCE.sub(lambda match: sentence(rules, rng, match[1], depth + 1), option)


def parser(rules: Rules) -> lark.Lark:
    def written(option: str) -> str:
        pieces = _REFERENCE.split(option)
        literals = ['"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"' if piece else "" for piece in pieces]
        return " ".join(pieces[place] if place % 2 else literal for place, literal in enumerate(literals))

    return lark.Lark("".join(f"{name}: {' | '.join(map(written, own))}\n" for name, own in (rules | _COMMON).items()))
