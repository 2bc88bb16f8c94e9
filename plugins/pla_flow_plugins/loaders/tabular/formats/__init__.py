"""Each format of file, read as batches of cells."""
