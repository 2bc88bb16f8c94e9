"""Cuts text into words. It needs only the standard library, since exported models carry a copy."""

import re
import unicodedata


def words_of(text: str) -> list[str]:
    """Give runs of letters and digits in small letters. A symbol, or a letter of a script with no spaces, is a word."""
    words = []
    for piece in re.findall(r"[0-9A-Za-z\x80-\U0010ffff]+", text):
        if piece.isascii():
            words.append(piece.lower())
            continue
        spaced = ""
        for char in unicodedata.normalize("NFKC", piece).casefold():
            kind = unicodedata.category(char)[0]
            unspaced = "\u0e00" <= char <= "\u109f" or "\u1780" <= char <= "\u17ff" or "\u3040" <= char <= "\u9fff"
            if kind in "PZC":  # punctuation, spaces and control characters
                spaced += " "
            elif kind == "S" or unspaced:  # symbols, and scripts that put no spaces between words
                spaced += f" {char} "
            else:
                spaced += char
        words += spaced.split()
    # Telephone and order numbers are nearly all different, but having one can matter.
    return ["(long number)" if len(word) > 4 and word.isdigit() else word for word in words]
