"""From cells to a Dataset: what the loaders of text files, workbooks, Parquet and ARFF share."""
