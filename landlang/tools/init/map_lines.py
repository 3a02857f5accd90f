"""Writing the maps of a new study, and its grid."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from landlang.layers.checks.dates import LONG_SERIES, jumps
from landlang.layers.read.class_maps import is_code
from landlang.tools.init.class_lines import ClassLines
from landlang.tools.init.likeness import agreement, is_copy
from landlang.tools.init.lines import StudyLine, comment
from landlang.tools.init.placing import Placing
from landlang.tools.init.series import RELATED, Series

# If two maps are fewer than this many years apart, their errors of classification can be larger
# than the real change between them.
GAP_YEARS = 5


class MapLines:
    """`years` are those of the maps that the study uses. The others become comments."""

    def __init__(self, series: Series, classes: ClassLines, placing: Placing) -> None:
        self._series, self._classes, self._placing = series, classes, placing
        self._suspect = self._suspect_years()
        self.years = _thinned([year for year in series.maps if year not in self._suspect])

    def lines(self) -> Iterator[StudyLine]:
        maps = self._series.maps
        yield from (StudyLine(guess=guess) for guess in self._guesses())
        if len(self.years) + len(self._suspect) < len(maps):
            note = (
                f"Left out: only maps about {GAP_YEARS} years apart are used. Between closer ones, "
                "errors of classification can outweigh real change. Remove a # to add a map."
            )
            yield StudyLine("\n".join(comment(note)))
        for year, layer in maps.items():
            class_tag = (
                [layer.tag] if layer.tag in self._classes.codes and not self._classes.fills else []
            )
            nodata = [*class_tag, *(value for value in layer.untagged if not is_code(value))]
            call = layer.call(
                nodata, "fill = 0" * self._classes.fills, self._placing.crs_of(layer.grid)
            )
            moved, guess = self._classes.recoded.get(layer, {}), ""
            if moved:
                call = " + ".join(
                    [call, *(f"({call} == {a}) * ({b} - {a})" for a, b in moved.items())]
                )
                changes = ", ".join(f"{old} means {new}" for old, new in moved.items())
                guess = f"this map has other codes than the latest, and by their labels {changes}"
            if year in self._suspect:
                yield StudyLine(
                    f"map {year} = {call}",
                    left_out=f"{year} is out of line with the dates around it",
                )
            else:
                yield StudyLine("# " * (year not in self.years) + f"map {year} = {call}", guess)
        latest = maps[self.years[-1]]
        if not latest.raster:
            unit = "" if self._placing.crs else ", unit = 1 m"
            guess = "the maps are polygons, and cells of this size suit them"
            yield StudyLine(f"grid {{ cell = {latest.grid.cell[0]:.0f} m{unit} }}", guess)
        elif not self._placing.crs:
            yield StudyLine(
                "# The maps have no coordinate system. For lengths and areas, give their unit:"
            )
            yield StudyLine("# grid { unit = 1 m }")

    def _guesses(self) -> Iterator[str]:
        series = self._series
        used = [series.maps[year] for year in self.years]
        yield from series.guesses
        yield from filter(None, dict.fromkeys(layer.guess for layer in used))
        if len(used[-1].paths) > 1:
            yield "the files of each year are tiles of one map, because they lie side by side"
        if self._placing.borrowed_from:
            source = self._placing.borrowed_from
            yield f"the maps name no coordinate system, and have that of {source}"
        for at in range(1, len(used)):
            dates = f"{self.years[at - 1]} and {self.years[at]}"
            if is_copy(used[at - 1], used[at]):
                yield f"the maps of {dates} are two surveys, though they seem to be the same"
            elif agreement(used[at - 1], used[at]) < RELATED and not self._classes.recoded:
                yield f"the maps of {dates} use the same codes, though they agree in few cells"

    def _suspect_years(self) -> list[int]:
        """Return the years whose class areas do not fit the dates around them.

        They are left out, so this is done only in a long series, and for at most a third of it.
        """
        maps, codes = self._series.maps, self._classes.codes
        if len(maps) < LONG_SERIES or not codes or not all(m.raster for m in maps.values()):
            return []
        cells = np.array([[(m.codes or Counter())[c] for c in codes] for m in maps.values()])
        shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
        years = np.array(list(maps))
        found = [year for at, year in enumerate(maps) if jumps(years, shares, at).any()]
        return found if len(found) <= len(years) // 3 else []


def _thinned(years: list[int]) -> list[int]:
    """Thin a long series to maps about `GAP_YEARS` apart, counting back from the last."""
    if len(years) <= LONG_SERIES:
        return years
    gap, kept = min(GAP_YEARS, (years[-1] - years[0]) // 3), [years[-1]]
    while earlier := [year for year in years if year <= kept[-1] - gap]:
        kept.append(earlier[-1])
    return kept[::-1] if len(kept) >= 3 else years
