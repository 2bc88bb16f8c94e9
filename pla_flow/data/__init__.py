"""Typed columns, the schema, labels, and the Dataset that plugins see."""
