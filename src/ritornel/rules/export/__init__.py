"""Writing a rule for other programs: as a regular expression, or as a grammar for Lark or llama.cpp."""
