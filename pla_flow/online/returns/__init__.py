"""Which model training returns: the last weights, their mean, a vote, or the pocket."""
