"""The `additive` trainer."""
