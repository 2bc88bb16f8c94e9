"""How good a model is: its metrics, their intervals, its probabilities, and its rank among other models."""
