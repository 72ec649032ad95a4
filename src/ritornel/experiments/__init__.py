"""Published tables, measured again. Each module here with a line below has `reproduce(request) -> list[Table]`."""

EXPERIMENTS = {
    "rbp": "ritornel.experiments.rbp",
    "stack-rnn": "ritornel.experiments.stack_rnn",
    "chomsky": "ritornel.experiments.chomsky",
    "ptb": "ritornel.experiments.ptb",
    "text8": "ritornel.experiments.text8",
    "melody": "ritornel.experiments.melody",
}
