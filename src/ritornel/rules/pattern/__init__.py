"""Patterns: what the values of a column, or the lines of a log, look like character by character."""
