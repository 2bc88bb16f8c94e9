"""Reporters that show how good a model is, and which columns it relies on."""
