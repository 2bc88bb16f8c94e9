"""What all figures share. matplotlib is slow to import, so it is imported only inside functions that draw."""
