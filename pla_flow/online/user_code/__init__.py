"""Compiles the methods that a plugin writes: those of a rule, and that of a kernel."""
