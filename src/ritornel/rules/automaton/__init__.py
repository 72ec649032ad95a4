"""Regular languages, as deterministic automata."""
