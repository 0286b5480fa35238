"""Normalised study codes and names, by which patients are searched for and compared."""

import re
import unicodedata

from engine.base.text import fold

_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
KEY_LENGTH = 191
SEARCH_LENGTH = 400


def plain(text: str) -> str:
    """Folded, and without accents: Zoe finds Zoë."""
    letters = unicodedata.normalize("NFD", fold(text))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def keys_of(study_code: str, name: str) -> dict[str, str]:
    """Likely duplicates share a `code_likeness` (P-007, p7) or `name_likeness` (Li Na, Na Li)."""
    words = re.findall(r"\w+", name)
    code = _LEADING_ZEROS.sub("", plain(study_code))
    keys = {
        "code_key": fold(study_code),
        "code_likeness": re.sub(r"(?<!\d)\W|\W(?!\d)", "", code),
        "name_likeness": "".join(sorted("".join(map(plain, words)))),
    }
    search_key = f"{plain(study_code)} {plain(name)}"[:SEARCH_LENGTH]
    return {name: key[:KEY_LENGTH] for name, key in keys.items()} | {"search_key": search_key}
