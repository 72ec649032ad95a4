"""Ordered rewriting rules with variables, such as `x twice → x x`, learned from pairs of word sequences.

They are the interpretation grammars of Lake, Linzen and Baroni (2019), with at most one word in each pattern.

- `grammar.py`: the rules, and how they rewrite a phrase.
- `evidence.py`: what counting alone says of each word, which ends most hopeless searches before they begin.
- `precedence.py`: an order of the rules that divides phrases as the examples need.
- `search.py`: the search for the shortest rules that fit some pairs.
- `learning.py`: which pairs the search reads, what is a slip, and whether the rules are worth having.
- `classes.py`: words that the examples use alike, and so bind alike.
- `rivals.py`: other orders of the rules that fit as well.
- `words.py`: the rules as people read them.
- `programs.py`: the rules as a program.
"""
