"""Runs workflows at set times."""
