"""The one fit pipeline, and the Predictor that it gives: its metrics, and its file."""
