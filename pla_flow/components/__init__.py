"""The plugin contracts, and the registry that finds plugins."""
