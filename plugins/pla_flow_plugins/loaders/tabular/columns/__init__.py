"""Works out what each column is, and reads its cells."""
