"""The command line: it parses, calls and prints. Commands import their work when they run, to keep --help quick."""
