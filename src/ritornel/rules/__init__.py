"""Rules, which say what never happens: a folder for each kind of law, and programs."""
