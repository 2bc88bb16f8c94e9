"""The playground: a local web page where the user draws points, and the engine trains on them."""
