"""Function laws: what follows a marker is a function of what precedes it, as in `12+30=42` or `c a b # a b c`.

- A line is a question, the marker and an answer. `layout.py` finds the marks that cut it into fields.
- `operands.py` and `answer.py` turn fields into values and back, with `numerals.py` and `expressions.py`.
- `readings.py` guesses how the data does that, and `search.py` asks the program search for the function: for longer, if
  `relation.py` sees a sign of one.
- `fitting.py` makes the law and the `shape.py` of its questions as tight as the data allows. `leftovers.py` says what
  they leave to learn.
"""
