"""The steps from loaded rows to a trained Predictor, and how a Predictor is used and saved."""
