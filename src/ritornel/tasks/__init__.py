"""Generated problems, a file per family."""
