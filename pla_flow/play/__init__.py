"""The playground: a page on loopback whose points the engine trains on."""
