"""The machine's memory, cores and files."""
