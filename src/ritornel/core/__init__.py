"""What all models share: events, outcomes, predictions, the predictor, families and the model file."""
