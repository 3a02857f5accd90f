"""The lines of a new study, with the comments that say what is a guess and what is left out."""

import textwrap
from dataclasses import dataclass

WIDTH = 100


@dataclass
class StudyLine:
    code: str = ""
    guess: str = ""
    left_out: str = ""  # the reason, if the code is only shown as a comment

    @property
    def text(self) -> str:
        if self.left_out:
            return "\n".join([*comment(f"Left out: {self.left_out}."), f"# {self.code}"])
        notes = comment(f"Guess: {self.guess}.") if self.guess else []
        return "\n".join([*notes, self.code] if self.code else notes)


def comment(text: str) -> list[str]:
    wrapped = textwrap.wrap(
        " ".join(text.split()), WIDTH - 2, break_long_words=False, break_on_hyphens=False
    )
    return [f"# {line}" for line in wrapped]


def name_list(names: list[str]) -> list[str]:
    """Return comments that list files, several on a line, and none broken over two."""
    lines: list[str] = []
    for name in names:
        if lines and len(lines[-1]) + len(name) + 2 <= WIDTH:
            lines[-1] += f", {name}"
        else:
            lines.append(f"#   {name}")
    return lines


def too_late(year: int, first_year: int) -> str:
    """Return why a layer of a later year than the first map is left out."""
    return (
        f"it is of {year}, so it may show change that came after the map of {first_year}. "
        "If it holds for all years, remove the # below"
    )
