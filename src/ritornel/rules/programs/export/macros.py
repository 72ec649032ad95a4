"""The primitives as DuckDB macros. NULL is a blank, and a decimal is an exact fraction {n: numerator, d: denominator}.

Where DuckDB would treat a rare character otherwise than Python does, the macro raises an error that says so.
"""

import re

from ritornel.rules.programs.export import calendar_macros
from ritornel.rules.programs.export.sql_terms import groups_of, let, literal
from ritornel.rules.programs.primitives import decimals
from ritornel.rules.programs.primitives.limits import MOST_TIMES

PREFIX = "rt_"


def _by_point(body: str) -> str:
    """`body` reads the groups of the number pattern as g, and its marks of thousands as {marks}."""
    cases = []
    for point, pattern in decimals.NUMBERS.items():
        own = body.replace("{marks}", literal(decimals.GROUP_MARKS[point]))
        read = let("g", groups_of("t", pattern), f"CASE WHEN g.g2 <> '' THEN {own} END")
        cases.append(f"WHEN '{point}' THEN {read}")
    return "CASE point\n    " + "\n    ".join(cases) + " END"


_UNEVEN_CAPITALS = r"[ŉǰΐΰևẖ-ẚǄ-ǌǱ-ǳ\x{10d0}-\x{10ff}\x{1f50}-\x{1fff}ﬀ-ﬗ]"
LETTER = r"[\pL\p{Nl}\p{No}]"
_LETTER_RUN = LETTER + "+"
_RUNS = rf"regexp_extract_all(t, '{_LETTER_RUN}|[^\pL\p{{Nl}}\p{{No}}]+')"

#: By signature. A macro for texts alone, beside one for lists, ends in `_text`.
MACROS = {
    "text_of(cell)": "nfc_normalize(coalesce(CASE WHEN typeof(cell) = 'DOUBLE' "
    "THEN printf('%.15g', try_cast(cell::VARCHAR AS DOUBLE)) ELSE cell::VARCHAR END, ''))",
    "characters(t)": "regexp_extract_all(t, '(?s).')",
    "glued(items)": "CASE WHEN items IS NOT NULL THEN coalesce(array_to_string(items, ''), '') END",
    "whole(items)": "CASE WHEN len(items) = len(list_filter(items, lambda one: one IS NOT NULL)) THEN items END",
    # Sequences
    "item(s, place)": "CASE WHEN place <> 0 AND abs(place) <= len(s) THEN s[place::BIGINT] END",
    "slice(s, skipped, stop)": "s[least(greatest(skipped, 0), len(s))::BIGINT + 1 "
    ": least(greatest(stop, 0), len(s))::BIGINT]",
    "take(s, n)": "CASE WHEN n >= 0 THEN rt_slice(s, 0, n) WHEN n < 0 THEN rt_slice(s, len(s) + n, len(s)) END",
    "drop(s, n)": "CASE WHEN n >= 0 THEN rt_slice(s, n, len(s)) WHEN n < 0 THEN rt_slice(s, 0, len(s) + n) END",
    "rotate(s, n)": "CASE WHEN n >= 0 THEN rt_drop(s, n) || rt_take(s, n) ELSE rt_take(s, n) || rt_drop(s, n) END",
    "length(s)": "len(s)",
    "reverse(s)": "list_reverse(s)",
    "sort(s)": "list_sort(s)",
    "sort_texts(s)": "list_transform(list_sort(list_transform(s, lambda one: {size: CASE WHEN "
    r"regexp_full_match(one, '\p{Nd}+') THEN len(one) ELSE 0 END, own: one})), lambda pair: pair.own)",
    "in_order(keyed)": "CASE WHEN len(keyed) < 2 OR len(list_filter(keyed, lambda one: one.rank IS NULL)) = 0 "
    "THEN list_transform(list_sort(keyed), lambda one: one.own) END",
    "distinct(s)": "list_filter(s, lambda one, place: list_position(s, one) = place)",
    "shared(s, other)": "CASE WHEN other IS NOT NULL THEN list_filter(s, lambda one: list_contains(other, one)) END",
    "others(s, other)": "CASE WHEN other IS NOT NULL THEN "
    "list_filter(s, lambda one: NOT list_contains(other, one)) END",
    "places(s, mark)": "list_filter(range(1, len(s) + 1), lambda place: s[place] = mark)",
    "trim(s, mark)": let(
        "kept",
        "list_filter(range(1, len(s) + 1), lambda place: s[place] IS DISTINCT FROM mark)",
        "rt_slice(s, kept[1] - 1, kept[-1])",
    ),
    "split(s, mark)": let(
        "cuts",
        "[0] || rt_places(s, mark) || [len(s) + 1]",
        "list_transform(cuts[2:], lambda cut, nth: rt_slice(s, cuts[nth], cut - 1))",
    ),
    "split_text(t, mark)": "CASE WHEN mark <> '' THEN string_split(t, mark) END",
    "before(s, mark, nth)": "coalesce(s[1 : rt_places(s, mark)[nth] - 1], s)",
    "after(s, mark, nth)": "coalesce(s[rt_places(s, mark)[nth] + 1 :], s[1:0])",
    "before_text(t, mark, nth)": let(
        "cut",
        "rt_split_text(t, mark)",
        "CASE WHEN abs(nth) >= len(cut) THEN t ELSE rt_join(CASE WHEN nth > 0 THEN rt_take(cut, nth) "
        "ELSE rt_drop(cut, nth) END, mark) END",
    ),
    "after_text(t, mark, nth)": let(
        "cut",
        "rt_split_text(t, mark)",
        "CASE WHEN abs(nth) >= len(cut) THEN '' ELSE rt_join(CASE WHEN nth > 0 THEN rt_drop(cut, nth) "
        "ELSE rt_take(cut, nth) END, mark) END",
    ),
    "without(s, mark)": "list_filter(s, lambda one: one IS DISTINCT FROM mark)",
    "without_text(t, mark)": "rt_replace_text(t, mark, '')",
    "replace(s, was, becomes)": "CASE WHEN becomes IS NOT NULL THEN "
    "list_transform(s, lambda one: CASE WHEN one = was THEN becomes ELSE one END) END",
    "replace_text(t, was, becomes)": "CASE WHEN was <> '' THEN replace(t, was, becomes) END",
    "repeat(s, n)": f"CASE WHEN n <= {MOST_TIMES} AND s IS NOT NULL THEN "
    "flatten(list_transform(range(greatest(n, 0)::BIGINT), lambda turn: s)) END",
    "count(s, mark)": "len(rt_places(s, mark))",
    "count_text(t, mark)": "CASE WHEN mark = '' THEN len(t) + 1 ELSE len(rt_split_text(t, mark)) - 1 END",
    "position(s, mark)": "rt_places(s, mark)[1]",
    "position_text(t, mark)": "nullif(instr(t, mark), 0)",
    "contains(s, mark)": "len(rt_places(s, mark)) > 0",
    "contains_text(t, mark)": "contains(t, mark)",
    "list(one)": "CASE WHEN one IS NOT NULL THEN [one] END",
    "range(low, high)": f"CASE WHEN high - low < {MOST_TIMES} THEN range(low::BIGINT, high::BIGINT + 1) END",
    "runs(s)": let(
        "starts",
        "list_filter(range(1, len(s) + 1), lambda place: place = 1 OR s[place] <> s[place - 1])",
        "list_transform(starts, lambda opening, nth: s[opening : coalesce(starts[nth + 1] - 1, len(s))])",
    ),
    "groups(s)": "list_transform(rt_distinct(coalesce(s, [])), lambda sort:"
    " list_filter(s, lambda member: member = sort))",
    "chunks(s, n)": "CASE WHEN n > 0 THEN list_transform(range(0, len(s), n::BIGINT), lambda edge: "
    "rt_slice(s, edge, edge + n)) WHEN n < 0 THEN list_reverse(list_transform(range(len(s), 0, n::BIGINT), "
    "lambda edge: rt_slice(s, edge + n, edge))) END",
    "flatten(lists)": "flatten(lists)",
    "join(texts, mark)": "rt_drop(rt_glued(list_transform(texts, lambda piece: mark || piece)), len(mark))",
    "join_lists(lists, mark)": "CASE WHEN mark IS NOT NULL THEN "
    "flatten(list_transform(lists, lambda piece: [mark] || piece))[2:] END",
    "longest(s)": let("sizes", "list_transform(s, lambda one: len(one))", "s[list_position(sizes, list_max(sizes))]"),
    "shortest(s)": let("sizes", "list_transform(s, lambda one: len(one))", "s[list_position(sizes, list_min(sizes))]"),
    # Texts
    "phrase(t)": r"regexp_extract_all(t, '[^\s\pZ\x{b}\x{1c}-\x{1f}\x{85}]+')",
    "words(t)": r"regexp_extract_all(t, '[\pL\pN]+')",
    "whole_words(t)": r"regexp_extract_all(t, '[\pL\pN\pM]+(?:[''’-][\pL\pN\pM]+)*')",
    "letters(t)": f"regexp_extract_all(t, '{_LETTER_RUN}')",
    "capitals(t)": r"regexp_extract_all(t, '\p{Lu}')",
    "digits(t)": r"regexp_extract_all(t, '\p{Nd}+')",
    "upper(t)": f"CASE WHEN regexp_matches(t, '{_UNEVEN_CAPITALS}') THEN error('no exact capitals for ' || t) "
    "ELSE upper(replace(t, 'ß', 'SS')) END",
    "lower(t)": "CASE WHEN contains(t, 'Σ') THEN error('no exact small letters for ' || t) "
    "ELSE lower(replace(t, 'İ', 'i' || chr(775))) END",
    "capitalise(t)": "CASE WHEN t[1:1] = 'ß' THEN 'Ss' ELSE rt_upper(t[1:1]) END || rt_lower(t[2:])",
    "small_ending(t, ending)": r"regexp_replace(t, '([a-zA-Z][''’])' || upper(ending) || '( |\n?$)', "
    r"'\1' || ending || '\2', 'g')",
    "proper(t)": "rt_small_ending(rt_small_ending("
    f"rt_glued(list_transform({_RUNS}, lambda run: rt_capitalise(run))), 's'), 't')",
    "translate(t, known)": f"rt_glued(list_transform({_RUNS}, lambda run: coalesce(known[lower(run)], run)))",
    "squeeze(t)": r"regexp_replace(regexp_replace(t, '[ \t\r\n\x{a0}]+', ' ', 'g'), '^ | $', '', 'g')",
    "strip_accents(t)": r"CASE WHEN regexp_matches(t, '[^\x{0}-\x{52f}\x{1e00}-\x{20cf}]') "
    "THEN error('no exact removal of accents for ' || t) ELSE strip_accents(t) END",
    "pad(t, width)": "repeat(' ', width - len(t)) || t",
    "ending_in(t, mark)": "CASE WHEN ends_with(t, mark) THEN t ELSE t || mark END",
    "span(found, gaps, nth)": "CASE WHEN nth BETWEEN 1 AND len(found) THEN "
    "[len(rt_glued(gaps[:nth] || found[:nth - 1])), len(rt_glued(gaps[:nth] || found[:nth]))] END",
    "run(t, pattern, nth)": let(
        "found",
        "regexp_extract_all(t, pattern)",
        "rt_span(found, regexp_split_to_array(t, pattern), CASE WHEN nth > 0 THEN nth ELSE len(found) + nth + 1 END)",
    ),
    "cut_at(t, side, ends)": "CASE side WHEN 'before' THEN t[:ends[1]] WHEN 'after' THEN t[ends[2] + 1:] "
    "WHEN 'from' THEN t[ends[1] + 1:] ELSE t[:ends[2]] END",
    "beside(t, side, nth, characters)": let(
        "own",
        "t",
        let(
            "ends",
            f"rt_run(own, CASE characters WHEN 'digits' THEN '\\p{{Nd}}+' ELSE '{_LETTER_RUN}' END, nth)",
            "rt_cut_at(own, side, ends)",
        ),
    ),
    "part_words(t)": r"regexp_replace(regexp_replace(t, '([a-z0-9])([A-Z])', '\1 \2', 'g'), "
    r"'([A-Z])([A-Z][a-z])', '\1 \2', 'g')",
    "strip_spaces(t)": "regexp_replace(t, '^ +| +$', '', 'g')",
    "matches(t, any_length, exact)": "list_filter(regexp_extract_all(t, any_length), "
    "lambda found: regexp_full_match(found, exact))",
    "lookup(sought, known)": "known[sought]",
    # Whole numbers
    "number(t)": r"CASE WHEN regexp_matches(t, '[^\P{Nd}0-9]') THEN error('no exact number for ' || t) "
    r"WHEN regexp_full_match(t, '[\s\pZ]*[-+]?[0-9]+(_[0-9]+)*[\s\pZ]*') "
    r"THEN regexp_replace(t, '[\s\pZ_]', '', 'g')::HUGEINT END",
    "whole_number(t)": "CASE WHEN regexp_full_match(t, '[-+]?[0-9]+[.][0-9]+') THEN error('no whole number: ' || t) "
    "ELSE rt_number(t) END",
    "text(n)": "n::VARCHAR",
    "sum(s)": "list_sum([0] || s)",
    "product(s)": "list_reduce([1::HUGEINT] || s, lambda so_far, one: so_far * one)",
    "max(s)": "list_max(s)",
    "min(s)": "list_min(s)",
    "add(a, b)": "a::HUGEINT + b",
    "subtract(a, b)": "a::HUGEINT - b",
    "multiply(a, b)": "a::HUGEINT * b",
    "remainder(a, b)": "(a % nullif(b, 0) + b) % nullif(b, 0)",
    "divide(a, b)": "(a - rt_remainder(a, b)) // nullif(b, 0)",
    **calendar_macros.MACROS,
    # Decimals
    "ten_to(n)": "('1' || repeat('0', n))::HUGEINT",
    "fraction(numeral, exponent)": "{n: replace(numeral, '.', '')::HUGEINT * rt_ten_to(exponent), "
    "d: rt_ten_to(len(split_part(numeral, '.', 2))) * rt_ten_to(-exponent)}",
    "decimal(numeral)": "rt_fraction(numeral, 0)",
    "as_decimal(whole)": "{n: whole::HUGEINT, d: 1::HUGEINT}",
    "numeral_in(t, point)": _by_point("g.g1 || g.g2"),
    "read_number(t, point)": _by_point(
        "rt_fraction(replace(g.g1, '−', '-') || translate(g.g2, point || {marks}, '.'), "
        "coalesce(try_cast(g.g3 AS INTEGER), 0))"
    ),
    "as_whole(a)": "sign(a.n) * ((2 * abs(a.n) + a.d) // (2 * a.d))",
    "at_least(a, b)": "a.n * b.d >= b.n * a.d",
    "plus(a, b)": "{n: a.n * b.d + b.n * a.d, d: a.d * b.d}",
    "minus(a, b)": "{n: a.n * b.d - b.n * a.d, d: a.d * b.d}",
    "times(a, b)": "{n: a.n * b.n, d: a.d * b.d}",
    "over(a, b)": "{n: a.n * b.d * nullif(sign(b.n), 0), d: a.d * nullif(abs(b.n), 0)}",
    "larger(a, b)": "CASE rt_at_least(a, b) WHEN true THEN a WHEN false THEN b END",
    "smaller(a, b)": "CASE rt_at_least(b, a) WHEN true THEN a WHEN false THEN b END",
    "magnitude(a)": "{n: abs(a.n), d: a.d}",
    "rounds_away(way, negative, steps, rest, size)": "CASE way WHEN 'off' THEN 2 * rest >= size "
    "WHEN 'toward zero' THEN false WHEN 'away from zero' THEN rest > 0 WHEN 'down' THEN negative AND rest > 0 "
    "WHEN 'up' THEN NOT negative AND rest > 0 ELSE 2 * rest + steps % 2 > size END",
    "round_number(a, way, step)": let(
        "q",
        "rt_over(a, step)",
        "{n: sign(q.n) * step.n * (abs(q.n) // q.d + "
        "rt_rounds_away(way, q.n < 0, abs(q.n) // q.d, abs(q.n) % q.d, q.d)::INTEGER), d: step.d}",
    ),
    "exponent(a)": "CASE WHEN a.n = 0 THEN 0 WHEN abs(a.n) >= a.d THEN len((abs(a.n) // a.d)::VARCHAR) - 1 "
    "ELSE -len(((a.d - 1) // abs(a.n))::VARCHAR) END",
    "round_digits(a, n)": let("y", "a", "rt_round_number(y, 'off', rt_fraction('1', rt_exponent(y) + 1 - n))"),
    "mantissa(a)": let("y", "a", "rt_times(y, rt_fraction('1', -rt_exponent(y)))"),
    "scale(a, base)": f"CASE WHEN a.n + a.d IS NOT NULL THEN len(list_filter(range(1, {decimals.LARGEST_SCALE + 1}), "
    "lambda nth: abs(a.n) // a.d >= (base ** nth)::HUGEINT)) END",
    "zeros(t, width)": "repeat('0', width - len(t))",
    "numeral(negative, units, part, pattern)": "CASE WHEN negative THEN '-' ELSE '' END || "
    "rt_zeros(units, len(split_part(pattern, '.', 1))) || "
    "CASE WHEN starts_with(pattern, '.') AND units = '0' THEN '' ELSE units END || "
    "rtrim('.' || part || replace(substr(split_part(pattern, '.', 2), len(part) + 1), '?', ' '), '.')",
    "write_number(a, pattern)": let(
        "x",
        "a",
        "CASE WHEN rtrim(x.d::VARCHAR, '0') <> '1' THEN error('no exact decimals for a quotient') ELSE rt_numeral("
        "x.n < 0, (abs(x.n) // x.d)::VARCHAR, "
        "rtrim(substr((x.d + abs(x.n) % x.d)::VARCHAR, 2), '0'), pattern) END",
    ),
    "punctuate(t, example)": let(
        "g",
        "regexp_extract(t, '(-?)([0-9]*?)([0-9]{1,3})(?:[.]([0-9]+))?$', ['minus', 'front', 'back', 'part'])",
        "g.minus || rt_join(rt_chunks(g.front, CASE WHEN starts_with(example, '12') THEN -2 ELSE -3 END) || [g.back], "
        "replace(example[-6], '4', '')) || CASE WHEN g.part = '' THEN '' ELSE example[-2] || g.part END",
    ),
    "with_currency(t, symbol)": "CASE WHEN starts_with(t, '-') THEN '-' || symbol || t[2:] ELSE symbol || t END",
    "with_sign(t)": "CASE WHEN starts_with(t, '-') THEN t ELSE '+' || t END",
    "bracket_negative(t)": "CASE WHEN starts_with(t, '-') THEN '(' || t[2:] || ')' ELSE t END",
}

_SIGNATURES = {signature.partition("(")[0]: signature for signature in MACROS}


def has_macro(name: str) -> bool:
    return name in _SIGNATURES


def definitions(sql: str) -> list[str]:
    """Of the macros that it calls, each after those that that one calls."""
    found: dict[str, None] = {}
    for name in re.findall(rf"\b{PREFIX}(\w+)\(", sql):
        if name in _SIGNATURES:
            body = MACROS[_SIGNATURES[name]]
            found |= dict.fromkeys(definitions(body))
            found[f"CREATE OR REPLACE MACRO {PREFIX}{_SIGNATURES[name]} AS\n  {body};"] = None
    return list(found)
