"""A model as one SQL query: `cells` and `dates` read a row, `terms` score it, and `query` joins their steps."""
