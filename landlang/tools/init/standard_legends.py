"""Recognising the maps of a published product, whose legend comes with landlang."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from landlang.tools.init.likeness import seen_on
from landlang.tools.init.scan import ScannedLayer

# What the paths of each product's files hold.
PRODUCTS = {
    "cgls_lc100": r"lc100",
    "clcd": r"clcd",
    "cnlucc": r"cnlucc|resdc",
    "corine": r"corine|(?<![a-z])clc(?![a-z])",
    "dynamic_world": r"dynamic.?world",
    "esa_cci": r"esa.?cci|c3s.lc|lccs",
    "esri": r"esri|io.?lulc|\d\d[c-x]_\d{4}0101",
    "glc_fcs30d": r"glc.?fcs",
    "globeland30": r"globe.?land|lc030",
    "jrc_tmf": r"tmf.?annual",
    "mapbiomas_brazil": r"bra[sz]il.coverage|mapbiomas.*bra[sz]il",
    "modis_igbp": r"lc.?type.?1|igbp",
    "nlcd": r"nlcd",
    "worldcover": r"world.?cover",
}


class StandardLegend(NamedTuple):
    name: str
    classes: dict[str, set[int]]  # the codes, by the name of the class
    ignored: set[int]

    @property
    def path(self) -> str:
        return f"std/legends/{self.name}.lus"

    @property
    def codes(self) -> set[int]:
        return set().union(*self.classes.values())


def named_legend(maps: Sequence[ScannedLayer]) -> StandardLegend | None:
    """Return the legend of the product that every map is named after, or None."""
    for name, pattern in PRODUCTS.items():
        if all(re.search(pattern, " ".join((*m.names[:1], m.title)).lower()) for m in maps):
            text = (files("landlang.stdlib") / "legends" / f"{name}.lus").read_text("utf-8")
            lists = re.findall(r"^(?:class (\w+)|ignore)[^[]*\[([^]]*)]", text, re.MULTILINE)
            codes = {word: set(map(int, re.findall(r"-?\d+", listed))) for word, listed in lists}
            ignored = codes.pop("", set())
            return StandardLegend(name, codes, ignored)
    return None


def misfit(legend: StandardLegend, maps: Sequence[ScannedLayer], codes: set[int]) -> str | None:
    """Return why the maps' values do not fit the legend, or None if they do."""
    codes = codes - legend.ignored
    if strange := sorted(codes - legend.codes):
        return f"it has no code {strange[0]}"
    of_code = {code: at for at, own in enumerate(legend.classes.values()) for code in own}
    if len({of_code[code] for code in codes}) < 2:
        return "it would put every code in one class"
    first = min(legend.codes)
    run = next(n for n in range(1, 999) if first + n not in legend.codes)
    counted = codes == set(range(min(codes), max(codes) + 1)) and min(codes) <= 1
    if counted and len(codes) < min(run, max(len(legend.classes), 2 * run / 3)) * 0.75:
        return (
            f"their codes only count from {min(codes)} to {max(codes)}, as if they were regrouped"
        )
    before, after = maps[0].thumbnail, seen_on(maps[-1], maps[0])
    changed = np.isin(before, list(codes)) & np.isin(after, list(codes)) & (before != after)
    pairs = zip(before[changed].tolist(), after[changed].tolist(), strict=True)
    if changed.any() and all(of_code[int(a)] == of_code[int(b)] for a, b in pairs):
        return "it would merge the only codes between which land changes"
    return None
