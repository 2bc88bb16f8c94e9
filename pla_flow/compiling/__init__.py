"""Loops that run as Python while the work is tiny, and that numba compiles once it grows."""
