"""Reading the year of a layer from its name."""

import re
from collections.abc import Collection
from datetime import date

# A year may stand alone, or at the start of a date such as 20200101 or 2019001.
YEAR = re.compile(r"(?<!\d)(1[89]\d\d|20\d\d)(?:[01]\d[0-3]\d|[0-3]\d\d(?:0{6})?)?(?!\d)")
# These numbers are not the year that a layer shows. Examples are U2018 and V2020 in
# U2018_CLC2012_V2020, the date in NLCD_2019_Land_Cover_20210604, and the end of 2020-20210101.
RELEASE = re.compile(r"(?<![a-z])[uv]20\d\d|(?<!\d)20\d{6}(?!\d)", re.IGNORECASE)
NOT_A_YEAR = re.compile(r"epsg.?\d+|cgcs.?2000|sirgas.?2000|\d{4} ?m(?![a-z])", re.IGNORECASE)
WHOLE_YEAR = re.compile(r"(?<!\d)(\d{4})0101\D\d{4}(?:0101|1231)(?!\d)")
RANGE = re.compile(r"(?<!\d)(19\d\d|20\d\d)(19\d\d|20\d\d)(?!\d)")
TWO_DIGITS = re.compile(r"(?<![\d.])\d\d(?!\d|\s?k?m(?![a-z]))")
# After these words, two digits count something else.
COUNTER = re.compile(
    r"(month|bio|band|int|float|wgs|utm|zone|class|tile|part|run|iter|step|fcc|(?<![a-z])(v|ws|sc))"
    r"[\W_]?$",
    re.IGNORECASE,
)


def years_in(name: str) -> list[int]:
    """Return the different years that a name gives in four digits, in its order."""
    name = RANGE.sub(r"\1 \2", WHOLE_YEAR.sub(r"\1", NOT_A_YEAR.sub(" ", name)))
    # Of two full dates, as in a satellite's scene, the second is the day of processing.
    found = YEAR.findall(RELEASE.sub(" ", name)) or YEAR.findall(name)[:1]
    return list(dict.fromkeys(map(int, found)))


def without_years(name: str) -> str:
    return YEAR.sub("#", name)


def short_years(name: str) -> dict[str, int]:
    """Return each pair of digits that could be a year, by the name with "#" in its place."""
    return {
        f"{name[: pair.start()]}#{name[pair.end() :]}": int(pair[0])
        for pair in TWO_DIGITS.finditer(name)
        if not COUNTER.search(name[: pair.start()])
    }


def full_years(short: Collection[int]) -> dict[int, int]:
    """Give years of two digits the centuries that bring them closest: 95 and 5 span ten years."""
    first = min(short, key=lambda start: max((each - start) % 100 for each in short))
    start = this_year() - (this_year() - first) % 100
    return {each: start + (each - first) % 100 for each in short}


def band_years(file_name: str, bands: dict[int, str]) -> dict[int, int]:
    """Return the year of each band of a stack, from the bands' names or else the file's name."""
    listed = years_in(file_name)
    if len(bands) == 1 and listed:
        return {}
    named = {band: years_in(name) for band, name in bands.items()}
    found = {band: years[0] for band, years in named.items() if len(years) == 1}
    if len(set(found.values())) == len(found) >= min(2, len(bands)):
        return found
    if len(listed) == 2 and listed[1] - listed[0] + 1 == len(bands):
        listed = list(range(listed[0], listed[1] + 1))
    return dict(zip(bands, listed, strict=True)) if len(listed) == len(bands) > 1 else {}


def this_year() -> int:
    return date.today().year
