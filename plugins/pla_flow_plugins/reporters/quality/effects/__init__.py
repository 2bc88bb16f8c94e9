"""The reporter `effects`: its charts as plain data, their layout for any width, and its files."""
