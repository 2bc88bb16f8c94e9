"""Reads one cell. It uses only the standard library, because a model that is exported as Python carries a copy."""
