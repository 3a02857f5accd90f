"""Writing a driver or a zone for each raster that is not one of the maps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from landlang.tools.init import words as w
from landlang.tools.init.exclusion import FEW_CODES, is_categorical, is_ground, reason_against
from landlang.tools.init.folder import Folder
from landlang.tools.init.likeness import is_copy, is_filler, seen_on
from landlang.tools.init.lines import StudyLine, too_late
from landlang.tools.init.names import UniqueNames
from landlang.tools.init.placing import Placing
from landlang.tools.init.scan import ScannedLayer, leave_out
from landlang.tools.init.years import short_years, without_years, years_in

HEIGHTS = (-500, 9000)  # metres

Versions = dict[int | None, ScannedLayer]  # by year; an undated layer has None


class RasterLines:
    """`maps` are the maps that the study uses, and `codes` are those of its classes."""

    def __init__(
        self,
        maps: dict[int, ScannedLayer],
        codes: set[int],
        folder: Folder,
        placing: Placing,
        names: UniqueNames,
    ) -> None:
        self._maps, self._folder, self._placing, self._names = maps, folder, placing, names
        self._base = maps[max(maps)]
        self._land = np.isin(self._base.thumbnail, list(codes))

    def lines(self, rasters: Sequence[ScannedLayer]) -> Iterator[StudyLine]:
        kept: list[ScannedLayer] = []
        for layer in sorted(rasters, key=_preference):
            if reason := reason_against(layer, self._maps.values(), self._land) or self._copy_of(
                layer, kept
            ):
                leave_out(self._folder, layer, reason)
            else:
                kept.append(layer)
        has_slope = any(w.SLOPE.search(layer.words) for layer in kept)
        for versions in self._by_series([layer for layer in rasters if layer in kept]):
            name, lines = self._lines_for(versions)
            yield from lines
            if not has_slope and not lines[0].left_out and self._is_elevation(versions):
                has_slope = True
                guess = f"{name} holds heights; if they are not in metres, this is not in degrees"
                yield StudyLine(
                    f"driver {self._names.new('steepness', 'driver')} = slope({name})", guess
                )

    def _copy_of(self, layer: ScannedLayer, kept: Sequence[ScannedLayer]) -> str | None:
        for other in kept:
            if is_copy(layer, other) and (
                is_ground(layer) or self._year(layer) == self._year(other)
            ):
                return f"it is a copy of {other.names[0]}"
        return None

    def _year(self, layer: ScannedLayer) -> int | None:
        """Return the year that a layer's own name gives. Two digits must match a map's."""
        full = {year % 100: year for year in self._maps}
        dated_alike = not years_in(self._base.title) and short_years(self._base.title)
        short = [full[d] for d in short_years(layer.title).values() if d in full and dated_alike]
        return layer.band_year or next(iter(years_in(layer.title)[::-1] or short), None)

    def _by_series(self, layers: Sequence[ScannedLayer]) -> Iterator[Versions]:
        series: dict[object, Versions] = defaultdict(dict)
        for layer in layers:
            year = self._year(layer) or next(iter(years_in(layer.folder)[::-1]), None)
            path = f"{layer.folder}/{layer.title}".lower()
            short = (
                each for each, digits in short_years(path).items() if digits == (year or 0) % 100
            )
            name = without_years(path) if years_in(path) else next(short, path)
            key: object = (name, *(o for o in layer.options if o.startswith("layer")))
            series[layer if not year or year in series[key] else key][year] = layer
        return (versions for versions in series.values() if versions)

    def _lines_for(self, versions: Versions) -> tuple[str, list[StudyLine]]:
        """Return the name of a layer or a dated series, and its lines."""
        years = sorted(year for year in versions if year)
        first = versions[years[0] if years else None]
        title = (
            first.title if len(years) < 2 and not is_ground(first) else without_years(first.title)
        )
        if len(versions) == 1 and (zone := self._zone(first, title)):
            return zone
        name = self._names.new(title, "driver")
        categorical = all(map(is_categorical, versions.values()))
        is_network = all(map(self._is_network, versions.values()))
        guess = f"{name} holds categories, and not amounts" if categorical else ""
        if is_network:
            guess = f"the few cells of {name} that are not 0 matter by their distance"
        calls = {
            year: f"distance({self._call(layer)} > 0)"
            if is_network
            else self._call(layer, categorical)
            for year, layer in versions.items()
        }
        start = min(self._maps)
        if len(years) > 1 or (years and years[0] <= start and not is_ground(first)):
            # If the first layer is late, it has to stand for the first map's year too.
            dates = [min(years[0], start), *years[1:]]
            entries = (f"{date}: {calls[year]}" for date, year in zip(dates, years, strict=True))
            value = "{ " + ", ".join(entries) + " }"
        else:
            [value] = calls.values()
        line = StudyLine(f"driver {name} = {value}", guess)
        if years and is_ground(first):
            timeless = f"{name} holds for all years, though its path says {years[0]}"
            line.guess = "; ".join(filter(None, (timeless, guess)))
        elif years and years[0] > start:
            line.left_out = too_late(years[0], start)
        return name, [line]

    def _call(self, layer: ScannedLayer, categorical: bool = False) -> str:
        """Return the text that reads a layer. 255 is nodata if it lies mostly off the land."""
        nodata = list(layer.untagged)
        if not nodata and layer.tag is None and len(layer.codes or ()) > 2:
            values = seen_on(layer, self._base)
            fillers = (code for code in layer.codes or () if is_filler(code))
            nodata = [
                c for c in fillers if (values == c).any() and self._land[values == c].mean() < 0.1
            ]
        return layer.call(
            nodata, self._placing.crs_of(layer.grid), "categorical = true" * categorical
        )

    def _is_network(self, layer: ScannedLayer) -> bool:
        if not w.NETWORK.search(layer.words) or w.QUANTITY.search(layer.words) or not layer.codes:
            return False
        marked = sum(
            n for code, n in layer.codes.items() if code > 0 and code not in layer.untagged
        )
        return len(layer.codes) <= FEW_CODES and 0 < marked < 0.3 * layer.grid.cells

    def _zone(self, layer: ScannedLayer, title: str) -> tuple[str, list[StudyLine]] | None:
        """Return a zone for a raster that marks some land, if it is named like a restriction."""
        if not layer.codes or w.QUANTITY.search(layer.words) or self._is_network(layer):
            return None
        values = seen_on(layer, self._base)
        codes = [
            c for c in layer.codes if c not in layer.untagged and (values[self._land] == c).any()
        ]
        codes = codes or list(layer.codes)
        if len(codes) > 2 or (len(codes) == 2 and not w.RESTRICTION.search(layer.words)):
            return None
        before = seen_on(self._maps[min(self._maps)], self._base)
        changed = (before != self._base.thumbnail) & ~np.isnan(before)
        cells = {code: self._land & (values == code) for code in codes}
        rates = {code: changed[cells[code]].mean() if cells[code].any() else 0 for code in codes}
        # PLUS and FLUS mark the locked land with 0, and most other files mark it with 1.
        inside = min(
            codes, key=lambda code: (rates[code] > max(rates.values()) / 3, cells[code].sum())
        )
        name = self._names.new(title, "zone")
        guess = f"{name} is where its file has {inside}"
        if len(codes) == 2:
            share = 100 * cells[inside].sum() / max(1, self._land.sum())
            [outside] = set(codes) - {inside}
            guess += (
                f" and not {outside}. That is {share:.0f} % of the land, and "
                f"{100 * rates[inside]:.1f} % of it changed, against "
                f"{100 * rates[outside]:.1f} % of the rest"
            )
        zone = StudyLine(f"zone {name} = {self._call(layer)} == {inside}", guess)
        if (self._year(layer) or 0) > min(self._maps):
            return name, [zone]
        return name, [zone, StudyLine(f"driver {self._names.new(f'in_{name}', 'driver')} = {name}")]

    def _is_elevation(self, versions: Versions) -> bool:
        layer = next(iter(versions.values()))
        others = (w.DISTANCE, w.RELIEF, w.SLOPE)
        if not w.ELEVATION.search(layer.words) or any(p.search(layer.words) for p in others):
            return False
        values = layer.thumbnail[
            ~np.isnan(layer.thumbnail) & ~np.isin(layer.thumbnail, layer.untagged)
        ]
        plausible = values.size and HEIGHTS[0] < values.min() and values.max() < HEIGHTS[1]
        return bool(self._placing.crs and plausible and len(np.unique(values)) > FEW_CODES)


def _preference(layer: ScannedLayer) -> tuple[bool, bool, int]:
    """Of several copies, the first in this order is kept."""
    return (
        bool(w.DISCARDED.search(w.words(layer.names[0]))),
        not layer.grid.crs,
        len(layer.names[0]),
    )
