"""`Rule`, and how a rule is compiled and trained."""
