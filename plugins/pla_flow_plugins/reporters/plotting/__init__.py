"""The drawing layer that all figures share. Only `options` is imported before a figure is wanted."""
