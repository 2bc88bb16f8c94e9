"""The hot loops, each written once as plain Python and compiled when that pays."""
