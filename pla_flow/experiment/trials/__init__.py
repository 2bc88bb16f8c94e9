"""One trial from its rows to its result, and many trials to a summary."""
