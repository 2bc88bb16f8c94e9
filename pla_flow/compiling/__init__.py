"""Loops that run as Python while there is little work, and that numba compiles when there is more."""
