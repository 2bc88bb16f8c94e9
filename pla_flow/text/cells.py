"""The spellings of a missing cell, in small letters."""

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"})
# Among numbers, a few more mean the same.
NO_NUMBER = MISSING_WORDS | {"none", "-", "--", "–", "—", ".", "n.a."}
