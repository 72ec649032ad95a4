"""What all models share: corpora, batches, events, outcomes, predictions, predictors, families and the model file."""
