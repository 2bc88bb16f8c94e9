"""The reporter `steps`: its words and sums, its arrows, the layout of a slide, and its files."""
