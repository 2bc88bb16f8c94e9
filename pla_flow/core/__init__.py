"""The types that the engine and every plugin share."""
