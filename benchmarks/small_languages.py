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
    "digits": ["<digit>", "<digit><digits>"],
    "capital": list(string.ascii_uppercase),
    "symbol": list(string.ascii_letters + string.digits),
    "jumble": ["<symbol>", "<symbol><jumble>", "<symbol><symbol><jumble>"],
    "long": ["<letter><letter><letter><word>", "<letter><letter><long>"],
    "open": ["<"],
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
    "markup": {
        "start": [f"<open>{tag}<attributes>{rest}" for tag in "pqrs" for rest in ("/>", f"><content><open>/{tag}>")],
        "attributes": ["", ' <letter>="<word>"<attributes>'],
        "content": ["<word>", "<start>", "<word><content>", "<start><content>"],
    },
    "pages": {
        "start": ["<open>doc><blocks><open>/doc>"],
        "blocks": ["<block>", "<block><blocks>"],
        "block": [
            "<open>p><inline><open>/p>",
            "<open>div id='<long>'><blocks><open>/div>",
            "<open>ul><items><open>/ul>",
            "<open>hr>",
        ],
        "items": ["<open>li><inline><open>/li>", "<open>li><inline><open>/li><items>"],
        "inline": ["<jumble>", "<jumble> <inline>", "<open>b><inline><open>/b>"],
    },
    "plotter": {
        "start": ["<command>", "<command> <start>"],
        "command": [
            "lift",
            "drop",
            "move <amount>",
            "turn <amount>",
            "goto <amount> <amount>",
            "set <word> <amount>",
            "ink <colour>",
            "times <amount> [ <start> ]",
        ],
        "amount": ["<number>", "$<word>", "-<amount>", "<amount>*<amount>"],
        "colour": ["red", "green", "blue", "#<digit><digit><digit>"],
    },
    "logic": {
        "start": ["<atom>", "(not <start>)", "(<binary> <start> <start>)", "(<quantifier> <variable> <start>)"],
        "binary": ["and", "or", "implies", "iff"],
        "quantifier": ["all", "some"],
        "atom": ["top", "bottom", "(= <term> <term>)", "(P<digits> <terms>)"],
        "terms": ["<term>", "<term> <terms>"],
        "term": ["<variable>", "k<digits>", "(g<digits> <terms>)"],
        "variable": ["x<digits>"],
    },
    "formulas": {
        "start": ["<unit>", "<unit> & <start>", "<unit> | <start>", "<unit> => <start>", "<unit> <open>=> <start>"],
        "unit": ["<capital>(<terms>)", "~<unit>", "(<start>)", "forall <letter>. <unit>", "exists <letter>. <unit>"],
        "terms": ["<term>", "<term>,<terms>"],
        "term": ["<letter>", "<word>", "<word>(<terms>)"],
    },
    "regexes": {
        "start": ["<run>", "<run>|<start>"],
        "run": ["<piece>", "<piece><run>"],
        "piece": ["<atom>", "<atom>", "<atom>+", "<atom>?", "<atom>*"],
        "atom": ["<symbol>", "<symbol>", "(<start>)", "(?:<start>)", "[<jumble>]", "[^<jumble>]", "\\d", "\\."],
    },
    "addresses": {
        "start": ["<scheme>://<host><path><query>", "<scheme>://<word>@<host>:<number><path>"],
        "scheme": ["http", "https", "ftp"],
        "host": ["<long>.<word>", "<word>.<host>"],
        "path": ["", "/", "/<jumble><path>"],
        "query": ["", "?<pairs>", "#<word>"],
        "pairs": ["<word>=<jumble>", "<word>=<jumble>&<pairs>"],
    },
    "commands": {
        "start": ["<command>", "<command> | <start>", "<command> && <start>"],
        "command": ["fetch<options> <path>", "copy<options> <path> <path>", "list<options>"],
        "options": ["", " -v<options>", " -n <number><options>", " --out=<path><options>", " --dry-run<options>"],
        "path": ["<long>", "<long>.<word>", "<word>/<path>"],
    },
    "statements": {
        "start": [
            "<value>;",
            ";",
            "if (<value>) <start>",
            "if (<value>) <start> else <start>",
            "while (<value>) <start>",
            "do <start> until (<value>);",
            "{ <many>}",
        ],
        "many": ["", "<start> <many>"],
        "value": ["<sum>", "<sum>><sum>", "<letter>=<value>"],
        "sum": ["<term>", "<term>+<sum>", "<term>-<sum>"],
        "term": ["<letter>", "<digits>", "(<value>)"],
    },
    "packed": {
        "start": ["<value>;", "if(<value>)<start>", "if(<value>)<start>else<start>", "loop<start>", "{<many>}"],
        "many": ["", "<start><many>"],
        "value": ["<sum>", "<sum><open><sum>", "<letter>=<value>"],
        "sum": ["<term>", "<term>*<sum>", "<term>-<sum>"],
        "term": ["<letter>", "<digits>", "(<value>)"],
    },
    "scripts": {
        "start": ["<statement>", "<statement> <start>"],
        "statement": [
            "let <long> = <value>;",
            "<value>;",
            "return <value>;",
            "function <long>(<names>) { <start> }",
            "if (<value>) { <start> }",
            "try { <start> } catch (<long>) { <start> }",
            "for (<long> of <value>) { <start> }",
        ],
        "names": ["", "<long>", "<long>, <long>"],
        "value": ["<unit>", "<unit> <operator> <value>", "<unit> ? <value> : <value>"],
        "operator": ["+", "-", "*", "===", "!==", "<open>=", ">>", "&&", "||", "in"],
        "unit": ["<simple>", "<simple>", "!<unit>", "typeof <unit>", "<long>++", "<member>", "[<values>]", "(<value>)"],
        "simple": ["<long>", "<number>", '"<jumble>"', "null", "true", "this"],
        "member": ["<long>.<long>", "<member>(<values>)", "new <long>(<values>)", "<member>[<value>]"],
        "values": ["", "<value>", "<value>, <value>"],
    },
    "settings": {
        "start": ["<entry>", "<entry>,<start>"],
        "entry": ["<key>=<value>"],
        "key": ["<long>", "<long>.<key>"],
        "value": ["<number>", "on", "off", "<number>ms", "0x<digit><digit>", "'<jumble>'", "{<start>}", "[<values>]"],
        "values": ["<value>", "<value> <values>"],
    },
    "forum": {
        "start": ["<part>", "<part><start>"],
        "part": ["<word>", "[b]<start>[/b]", "[i]<start>[/i]", "[url=<long>]<start>[/url]", "[quote]<start>[/quote]"],
    },
    "robot": {
        "start": ["<order>", "<order>, <start>"],
        "order": [
            "STEP <number>",
            "FACE <side>",
            "TAKE <jumble>",
            "WHILE <test> DO <start> DONE",
            "IF <test> THEN <start> FI",
            "CALL <capital><digit>",
        ],
        "side": ["NORTH", "SOUTH", "EAST", "WEST"],
        "test": ["BLOCKED", "HOLDING <jumble>", "NOT <test>", "FACING <side>"],
    },
    "modal": {
        "start": ["p<digit>", "!<start>", "[]<start>", "(<start>^<start>)", "(<start>-><start>)", "A<letter>:<start>"],
    },
    "selectors": {
        "start": ["<compound>", "<compound> <start>", "<compound> > <start>", "<compound>, <start>"],
        "compound": ["<word>", "<word><filters>", "<filters>", "*"],
        "filters": ["<filter>", "<filter><filters>"],
        "filter": [".<long>", "#<long>", "[<word>]", '[<word>="<jumble>"]', ":hover", ":not(<compound>)"],
    },
    "requests": {
        "start": ["send<flags> <address>", "send <address><flags>"],
        "flags": ["", " -X <method><flags>", " -H '<long>: <jumble>'<flags>", " --retry <digit><flags>", " -s<flags>"],
        "method": ["GET", "POST", "PUT"],
        "address": ["https://<long>.<word><path>", "<long>:<number><path>"],
        "path": ["", "/<word><path>"],
    },
    "routines": {
        "start": ["<statement>", "<statement> <start>"],
        "statement": [
            "local <name> = <value>",
            "<name>(<values>)",
            "while <value> do <start> end",
            "def <name>(<name>) <start> end",
            "repeat <start> until <value>",
        ],
        "name": ["<long>", "<long>_<word>", "<word><capital><word>"],
        "values": ["", "<value>", "<value>, <value>"],
        "value": ["<unit>", "<unit> .. <value>", "<unit> ~= <value>", "<unit> and <value>"],
        "unit": ["<name>", "<number>", "nil", "#<name>", "{<values>}", '"<word> <word>"'],
    },
}
# The learner was never changed for the sake of these.
HELD_OUT: dict[str, Rules] = {
    "molecules": {
        "start": ["<group>", "<group><start>", "<group><group><start>"],
        "group": ["<atom>", "<atom><count>", "<atom><count>", "(<start>)<count>"],
        "atom": ["H", "C", "O", "N", "Na", "Cl", "Fe", "S"],
        "count": list("2346"),
    },
    "typesetting": {
        "start": ["<term>", "<term>+<start>", "<term>-<start>"],
        "term": ["<letter>", "<number>", "<letter>^{<start>}", "\\frac{<start>}{<start>}", "\\sqrt{<start>}", "\\pi"],
    },
    "graphs": {
        "start": ["graph <word> { <lines>}", "digraph { <lines>}"],
        "lines": ["<line>; ", "<line>; <lines>", "<line>; <lines>"],
        "line": ["<word>", "<word> -- <word>", "<word> -- <word> [<pairs>]", "subgraph { <lines>}"],
        "pairs": ["<word>=<number>", '<word>="<word>"', "<word>=<number>, <pairs>"],
    },
    "filters": {
        "start": ["(<word>=<jumble>)", "(&<start><more>)", "(|<start><more>)", "(!<start>)", "(<word>=*)"],
        "more": ["<start>", "<start><more>"],
    },
    "schemas": {
        "start": ["message <capital><word> { <fields>}"],
        "fields": ["<field> ", "<field> <fields>", "<field> <fields>"],
        "field": ["<type> <word> = <number>;", "repeated <type> <word> = <number>;", "<type> <word> = 1;", "<start>"],
        "type": ["int", "string", "bool", "<capital><word>"],
    },
    "words": {
        "start": [": <word> <body> ;"],
        "body": ["<step>", "<step> <body>", "<step> <body>"],
        "step": ["dup", "swap", "drop", "<number>", "+", "*", "if <body> then", "do <body> loop"],
    },
    "paths": {
        "start": ["/<step>", "/<step><start>", "//<step><start>"],
        "step": ["<word>", "*", "<word>[<test>]", "<word>[<number>]", ".."],
        "test": ["@<word>", "@<word>='<word>'", "not(<test>)", "@<word> and <test>"],
    },
    "calls": {
        "start": ["<value>", "let <word> = <start> in <start>", "match <value> with <cases> end"],
        "cases": ["| <capital><word> => <start>", "| <capital><word> => <start> <cases>"],
        "value": ["<word>", "<number>", "(<start>, <start>)", "[<number>..<number>]"],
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
