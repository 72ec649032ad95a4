"""Laws of halves: the second half of a sequence mirrors or repeats the first, with no marker between them."""
