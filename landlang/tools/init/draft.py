"""Writing the text of a first study, from the layers that were found in a folder."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.checks.dates import LONG_SERIES, jumps
from landlang.layers.read import vector_address
from landlang.layers.read.class_maps import is_code
from landlang.layers.read.nodata import format_nodata
from landlang.tools.init import roles
from landlang.tools.init.legend import find_legend, standard_legend
from landlang.tools.init.names import UniqueNames, quoted
from landlang.tools.init.scan import YEAR, ScannedLayer
from landlang.tools.init.vectors import vector_lines

# If two maps are fewer than this many years apart, their errors of classification can be larger
# than the real change between them.
GAP_YEARS = 5


def left_out(line: str, reason: str) -> str:
    """Turn a line of the study into a comment, under a comment that gives the reason."""
    return f"# Left out: {' '.join(reason.split())}.\n# {line}"


class StudyDraft:
    """The text of a first study, before it is checked.

    `paths` are all the files in `folder`, and `rasters` are the rasters among them. `maps` are the
    land-use maps, by year. `crs` is a guess at their coordinate system, if they have none.
    """

    def __init__(
        self,
        folder: Path,
        paths: Sequence[Path],
        rasters: Sequence[ScannedLayer],
        maps: dict[int, ScannedLayer],
        crs: str | None,
    ) -> None:
        self._crs = crs
        self._folder, self._paths, self._maps = folder, paths, maps
        self._series = list(maps.values())
        others = [raster for raster in rasters if raster not in self._series]
        self._unused_maps = [r for r in others if roles.is_another_map(r, self._series)]
        self._others = [r for r in others if r not in self._unused_maps]
        self._has_crs = bool(crs) or any(raster.grid.crs for raster in self._series)
        self._names = UniqueNames()
        self._ignored = roles.background(self._series)
        self._codes = roles.codes_of(self._series) - self._ignored
        self._suspect = self._suspect_years()
        self._years = self._thinned_years([year for year in maps if year not in self._suspect])

    def lines(self, unreadable: Sequence[str]) -> list[str]:
        """Return the lines of the study. One that is left out is a single item with its reason.

        `unreadable` holds a comment for each raster that could not be read.
        """
        sections = [
            [
                "# Written by `landlang init` from the files' names and values. Check each guess.",
                f"title = {quoted(self._folder.name)}",
            ],
            list(self._class_lines()),
            list(self._map_lines()),
            ["# Drivers help to predict where land changes. Rules can name zones."]
            + [*self._raster_lines(), *self._vector_lines(), *unreadable],
            list(self._simulation_lines()),
        ]
        return [line for section in sections for line in (*section, "")]

    def _class_lines(self) -> Iterator[str]:
        if standard := standard_legend(self._series, self._codes):
            self._names.taken.update(standard[1])
            yield f"import {quoted(standard[0])}"
        else:
            copies = [r for r in self._unused_maps if any(r.codes == m.codes for m in self._series)]
            legend = find_legend([*copies, *self._series], self._codes, self._paths)
            yield "# Rename classes as you like. To merge some, list their codes in one."
            for code in sorted(self._codes):
                label = legend.labels.get(code)
                name = self._names.new(label or str(code).replace("-", "minus "), "class")
                settings = [f"codes = [{code}]"]
                settings += [f"label = {quoted(label)}"] if label else []
                settings += [f'color = "{legend.colors[code]}"'] if code in legend.colors else []
                yield f"class {name} {{ {', '.join(settings)} }}"
        if ignored := sorted(code for code in self._ignored if is_code(code)):
            yield "# These seem to mean the background, outside the study area."
            yield f"ignore = {ignored}"

    def _map_lines(self) -> Iterator[str]:
        if len(self._years) + len(self._suspect) < len(self._maps):
            yield f"# Only maps about {GAP_YEARS} years apart are used: between closer ones, errors"
            yield "# of classification can outweigh real change. Remove a # to add a map."
        if self._crs:
            yield "# The maps have no coordinate system. This one is that of a layer beside them."
        for year, raster in self._maps.items():
            nodata = [value for value in raster.untagged if not is_code(value)]
            class_tag = [raster.tag] if raster.tag in self._codes else []
            call = raster.vector_call or _raster_call(raster, class_tag + nodata, crs=self._crs)
            line = f"map {year} = {call}"
            if year in self._suspect:
                yield left_out(line, f"{year} is out of line with the dates around it")
            else:
                yield line if year in self._years else f"# {line}"
        if self._unused_maps:
            yield "# Left out: these look like land-use maps too, but of another series or no year."
        for raster in self._unused_maps:
            yield f"# map {raster.year or 'YEAR'} = {_raster_call(raster, [])}"
        if (latest := self._series[-1]).vector_call:
            unit = "" if latest.grid.crs else ", unit = 1 m"
            yield "# The maps are polygons, so choose the size of a cell."
            yield f"grid {{ cell = {latest.grid.cell[0]:.0f} m{unit} }}"
        elif not self._has_crs:
            yield "# The maps have no coordinate system. For lengths and areas, give their unit:"
            yield "# grid { unit = 1 m }"

    def _suspect_years(self) -> list[int]:
        """Return the years whose class areas do not fit the dates around them.

        They are left out, so this is done only in a long series, and for at most a third of it.
        """
        if len(self._maps) < LONG_SERIES or not self._codes or self._series[0].vector_call:
            return []
        cells = np.array([[(r.codes or Counter())[c] for c in self._codes] for r in self._series])
        shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
        years = np.array(list(self._maps))
        found = [year for at, year in enumerate(self._maps) if jumps(years, shares, at).any()]
        return found if len(found) <= len(years) // 3 else []

    def _thinned_years(self, years: list[int]) -> list[int]:
        """Thin a long series to maps about `GAP_YEARS` apart, counting back from the last."""
        if len(years) <= LONG_SERIES:
            return years
        gap, kept = min(GAP_YEARS, (years[-1] - years[0]) // 3), [years[-1]]
        while earlier := [year for year in years if year <= kept[-1] - gap]:
            kept.append(earlier[-1])
        return kept[::-1] if len(kept) >= 3 else years

    def _raster_lines(self) -> Iterator[str]:
        """Yield a driver for each raster or dated series that is not a map, and one for slope."""
        layers: dict[tuple[str, bool], list[ScannedLayer]] = defaultdict(list)
        for raster in self._others:
            layers[(raster.series, True) if raster.year else (raster.name, False)].append(raster)
        stems = " ".join(Path(raster.name).stem.lower() for raster in self._others)
        for (_, dated), rasters in layers.items():
            stem = Path(rasters[0].name).stem
            name = self._names.new(YEAR.sub("", stem) if len(rasters) > 1 else stem, "driver")
            categorical = all(map(roles.is_categorical, rasters))
            calls = {r.year or 0: _raster_call(r, r.untagged, categorical) for r in rasters}
            value = "{ " + ", ".join(f"{year}: {calls[year]}" for year in sorted(calls)) + " }"
            line = f"driver {name} = {value if dated else calls[0]}"
            if min(calls) > self._years[0]:
                yield left_out(line, f"it has no layer as early as the map of {self._years[0]}")
                continue
            yield line
            if roles.ELEVATION.search(stem.lower()) and self._has_crs and "slope" not in stems:
                stems += " slope"
                yield f"driver {self._names.new('steepness', 'driver')} = slope({name})"

    def _vector_lines(self) -> Iterator[str]:
        latest, has_region = self._maps[self._years[-1]], False
        land_cells = sum(
            count for code, count in (latest.codes or {}).items() if code in self._codes
        )
        land_cells = math.prod(latest.grid.shape) if latest.vector_call else land_cells
        used = tuple(
            each.vector_call.partition(", field")[0] for each in self._series if each.vector_call
        )
        for path in self._paths:
            if path.suffix.lower() not in vector_address.SUFFIXES:
                continue
            try:
                for line in vector_lines(
                    path, self._folder, latest.grid, land_cells, self._names, used
                ):
                    is_region = line.startswith("region")
                    is_second = is_region and has_region
                    yield left_out(line, "there is a region already") if is_second else line
                    has_region |= is_region
            except StudyError as error:
                if path.suffix.lower() not in (".zip", ".json"):  # These often hold no vector data.
                    yield f"# Left out: {error.diagnostics[0].message}."

    def _simulation_lines(self) -> Iterator[str]:
        """Yield a hindcast if there are three maps or more, a trend, and an example of a policy."""
        *earlier, start, end = self._years
        if earlier:
            yield f"# Would the model have foreseen {end}, knowing only what was known in {start}?"
            yield from ("validate hindcast {", f"  period = {start} -> {end}", "}", "")
        yield f"# The change from {start} to {end} goes on."
        yield from ("scenario trend {", f"  until = {-(-(end + 10) // 5) * 5}", "}", "")
        yield "# For a policy, extend the trend with rules. Put your own names in these:"
        yield "# scenario policy extends trend {"
        yield "#   protect park"
        yield f"#   redline forest >= 0.95 * area(forest, {end})"
        yield "# }"


def _raster_call(
    raster: ScannedLayer, nodata: Sequence[float], categorical: bool = False, crs: str | None = None
) -> str:
    """Return the `raster(...)` text that reads a raster. It uses only the first `nodata` value."""
    arguments = [quoted(raster.name), *(f"nodata = {format_nodata(value)}" for value in nodata[:1])]
    arguments += [f"crs = {quoted(crs)}"] if crs else []
    return f"raster({', '.join(arguments + ['categorical = true'] * categorical)})"
