"""Names, JSON and CSV cells, and results in words."""
