"""What the tests of the laws of traces share."""

import random
from dataclasses import replace

from helpers import corpus_of

from ritornel.core.family import Structure
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.finding import finder


def finding(kind, lines, labels=None):
    corpus = replace(corpus_of(lines), labels=labels)
    return finder(kind)(Job(Structure(labelled=bool(labels)), {}, corpus), None)


def found(kind, lines):
    own = finding(kind, lines)
    return own and own.law


def reason(law, line):
    """Why the line breaks the law, or None."""
    rule = Rule([law])
    places = rule.start()
    for position, symbol in enumerate([*(line.split() if isinstance(line, str) else line), END], 1):
        after = rule.step(places, symbol)
        if after is None:
            return rule.reason(places, symbol, position)
        places = after
    return None


def keeps(law, line):
    return reason(law, line) is None


def slipped(line, symbols, rng):
    """With a symbol lost, added, changed, or swapped with the next."""
    at = rng.randrange(len(line))
    pair = line[at : at + 2]
    other = rng.choice(symbols)
    return line[:at] + rng.choice([pair[1:], [other, *pair], [other, *pair[1:]], pair[::-1]]) + line[at + 2 :]


def damaged(lines, share, seed):
    rng = random.Random(seed)
    symbols = sorted({symbol for line in lines for symbol in line})
    count = round(share * len(lines))
    return rng.sample([slipped(line, symbols, rng) for line in lines[:count]] + lines[count:], len(lines))


def file_events(rng, names, most_open=4, reuse=False):
    """Pairs of verb and name. Each name is opened, read and written, and closed, among the others."""
    waiting = list(names)
    opened, events = [], []
    while waiting or opened:
        if waiting and len(opened) < most_open and (not opened or most_open > 100 or rng.random() < 0.45):
            opened.append(waiting.pop())
            events.append(("open", opened[-1]))
        elif rng.random() < 0.5:
            events.append((rng.choice(["read", "write"]), rng.choice(opened)))
        else:
            name = opened.pop(rng.randrange(len(opened)))
            events.append(("close", name))
            if reuse and rng.random() < 0.3:
                waiting.append(name)
    return events


def flat(events):
    return [symbol for event in events for symbol in event]
