"""Reporters that show how training went, update by update."""
