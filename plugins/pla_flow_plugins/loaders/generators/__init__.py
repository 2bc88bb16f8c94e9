"""The loaders that draw random points."""
