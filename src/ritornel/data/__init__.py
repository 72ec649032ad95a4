"""Files in, sequences of events out: formats, tokenisers and the vocabulary. Nothing here imports torch."""
