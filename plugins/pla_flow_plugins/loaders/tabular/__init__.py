"""From cells to a Table: what the loaders of text files, workbooks, Parquet, JSON, SQLite and ARFF share."""
