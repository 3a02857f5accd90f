"""Turning labels and file names into valid names and strings of the language."""

import re
import unicodedata

from landlang.syntax.tokens import is_name

# These names are declared by the prelude or by the new study, or already have a meaning in a study.
RESERVED = {
    "auto", "persistence", "random", "nearest_edge", "hindcast", "trend", "region", "any", "none",
    "true", "false", "year", "observed", "seed", "title", "note", "ignore",
}  # fmt: skip
MAX_LENGTH = 40


class UniqueNames:
    """Makes the names for one study, and never gives the same name twice."""

    def __init__(self) -> None:
        self.taken = set(RESERVED)

    def new(self, text: str, prefix: str) -> str:
        """Return an unused name that is made from `text`: "Old forest" gives `old_forest`.

        If that name is invalid or in use, `prefix` is put before it, as in `class_2nd_growth`. If
        that is in use too, a number is added.
        """
        text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", unicodedata.normalize("NFKC", text)).lower()
        letters = "".join(char if is_name(f"a{char}") else " " for char in text.replace("_", " "))
        name = "_".join(letters.split())[:MAX_LENGTH].rstrip("_")
        if not name or not is_name(name) or name in self.taken:
            name = f"{prefix}_{name}".rstrip("_")
        unique, count = name, 1
        while unique in self.taken:
            count += 1
            unique = f"{name}_{count}"
        self.taken.add(unique)
        return unique


def quoted(text: str) -> str:
    """Return the text as a string of the language, on one line and with / in place of backslash."""
    return '"' + " ".join(text.splitlines()).replace("\\", "/").replace('"', '\\"') + '"'
