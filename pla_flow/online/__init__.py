"""Online training: Rule, the one loop that runs it, and the models that it can return."""
