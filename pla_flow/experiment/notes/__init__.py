"""The sentences that a run prints around its table of results."""
