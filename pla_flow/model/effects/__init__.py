"""A model as a sum of effects over the user's own columns. `explain`, the figures and every export use this."""
