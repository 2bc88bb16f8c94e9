"""Reads a file that no workflow describes, and writes its predictions."""
