"""Sequences in: formats, tokenisers, the vocabulary, corpora and batches. Nothing here imports torch."""
