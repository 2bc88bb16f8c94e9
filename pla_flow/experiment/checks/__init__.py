"""The checks on a run's data, before the run and after it."""
