"""The dual form: one coefficient for each row, and a kernel."""
