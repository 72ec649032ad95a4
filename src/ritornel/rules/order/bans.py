"""The one form of all order laws: after one activity, another may not come until one of some others has."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ritornel.core.law import Symbol, quoted
from ritornel.data.vocabulary import END
from ritornel.rules.cases import listed


class Ban(NamedTuple):
    after: str | None  # None is the start
    banned: Symbol  # an activity, or END
    until: tuple[str, ...]  # any of them lifts it
    anywhere: bool  # even one that came before it was imposed
    worth: float  # the bits that it saved in training, beyond the bans that were found before it
    directly: bool = False  # whether the next activity lifts it, whichever that is


class Group(NamedTuple):
    """Bans that one sentence says."""

    words: str
    bans: Sequence[Ban]

    @property
    def worth(self) -> float:
        return sum(ban.worth for ban in self.bans)


def words(bans: Sequence[Ban]) -> str:
    """Of bans that differ only in one activity."""
    after, banned, until, anywhere, _, directly = bans[0]
    if directly and banned == END:
        return f"No sequence ends with {listed((quoted(ban.after or END) for ban in bans), 'or')}"
    lifters = listed(map(quoted, until), "or")
    if banned == END and after is not None and anywhere:
        return f"A sequence with {quoted(after)} also has {lifters}"
    if banned == END:
        return f"Every sequence has {lifters}" if after is None else f"{quoted(after)} is followed by {lifters}"
    subject = listed((quoted(ban.banned) for ban in bans), "and")
    comes = "comes" if len(bans) == 1 else "come"
    if after is None:
        return f"{subject} {comes} only after {lifters}"
    if directly:
        return f"{subject} never {comes} directly after {quoted(after)}"
    if banned == after:
        if until:
            return f"{subject} does not recur without {lifters} in between"
        return f"{subject} {'occurs' if len(bans) == 1 else 'each occur'} at most once"
    if anywhere:
        return f"After {quoted(after)}, {subject} {comes} only if {lifters} has occurred"
    if until:
        return f"After {quoted(after)}, {subject} must wait for {lifters}"
    return f"{subject} never {comes} after {quoted(after)}"


def grouped(bans: Sequence[Ban]) -> list[Group]:
    """Those that say most come first."""
    for_good = {(ban.after, ban.banned) for ban in bans if not (ban.until or ban.directly)}
    alike = defaultdict[tuple[object, ...], list[Ban]](list)
    for ban in bans:
        if ban.directly:
            alike["directly", END if ban.banned == END else ban.after].append(ban)
        elif ban.banned == ban.after:
            alike["again", ban.until and ban].append(ban)
        elif ban.banned == END:
            alike["end", ban].append(ban)
        elif not ban.until and (ban.banned, ban.after) in for_good:
            alike["never both", frozenset((ban.after, ban.banned))].append(ban)
        else:
            alike["other", ban.after, ban.until, ban.anywhere].append(ban)
    groups = []
    for (form, *_), own in alike.items():
        if form == "never both":
            groups.append(Group(f"No sequence has both {quoted(own[0].banned)} and {quoted(own[1].banned)}", own))
        else:
            groups.append(Group(words(own), own))
    return sorted(groups, key=lambda group: -group.worth)
