"""Published tables, measured again. Each module here with a line below has `reproduce(request) -> list[Table]`."""

EXPERIMENTS = {
    "rbp": "ritornel.papers.rbp",
    "stack-rnn": "ritornel.papers.stack_rnn",
    "chomsky": "ritornel.papers.chomsky",
    "ptb": "ritornel.papers.ptb",
    "text8": "ritornel.papers.text8",
    "melody": "ritornel.papers.melody",
}
