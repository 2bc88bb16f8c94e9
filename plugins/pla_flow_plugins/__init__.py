"""The built-in components, and the modules that they share."""
