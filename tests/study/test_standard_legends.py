"""Compares the standard legends with the products' lists of codes. docs/legends.md has sources."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LEGENDS = sorted(path.stem for path in ROOT.glob("stdlib/legends/*.lus"))
CNLUCC = "11-12 21-24 31-33 41-46 51-53 61-67 99 111-114 121-124"

# The codes of each product's classes, then its codes for cells that have no class.
PUBLISHED = {
    "cgls_lc100": ("20 30 40 50 60 70 80 90 100 111-116 121-126 200", "0 255"),
    "clcd": ("1-9", "0"),
    "cnlucc": (f"1-6 {CNLUCC}", "0 255"),
    "cnlucc_level2": (CNLUCC, "0 255"),
    "corine": (
        "1-44 111-112 121-124 131-133 141-142 211-213 221-223 231 241-244 311-313 321-324 "
        "331-335 411-412 421-423 511-512 521-523",
        "0 48-50 255 990 995 999",
    ),
    "dynamic_world": ("0-8", ""),
    "esa_cci": (
        "10-12 20 30 40 50 60-62 70-72 80-82 90 100 110 120-122 130 140 150-153 160 170 180 190 "
        "200-202 210 220",
        "0",
    ),
    "esri": ("1 2 4 5 7 8 9 11", "0 10"),
    "glc_fcs30d": (
        "10-12 20 51-52 61-62 71-72 81-82 91-92 120-122 130 140 150 152-153 181-187 190 200-202 "
        "210 220",
        "0 250",
    ),
    "globeland30": ("10 20 30 40 50 60 70 80 90 100", "0 255"),
    "jrc_tmf": ("1-6", "0"),
    # The list also has 1, 10, 14 and 22, for groups that the legend splits.
    "mapbiomas_brazil": ("3-6 9 11-13 15 18-21 23-26 29-33 35-36 39-41 46-50 62 75", "0 27"),
    "modis_igbp": ("1-17", "255"),
    "nlcd": ("11-12 21-24 31 41-43 51-52 71-74 81-82 90 95", "0 250"),
    "worldcover": ("10 20 30 40 50 60 70 80 90 95 100", "0"),
}

# Codes whose meaning differs between products, or whose place in a merge is easy to get wrong.
MEANINGS = {
    "cgls_lc100": {20: "shrubland", 50: "built", 116: "closed_forest", 121: "open_forest"},
    "clcd": {1: "cropland", 6: "snow", 8: "impervious", 9: "wetland"},
    "cnlucc": {22: "forest", 44: "water", 53: "built", 64: "unused", 121: "cropland"},
    "cnlucc_level2": {114: "paddy", 121: "dry_cropland", 44: "snow", 51: "urban", 64: "wetland"},
    "corine": {11: "artificial", 22: "agricultural", 23: "forest_seminatural", 39: "wetland"},
    "dynamic_world": {0: "water", 1: "forest", 4: "cropland", 6: "built"},
    "esa_cci": {40: "cropland", 110: "grassland", 140: "sparse_vegetation", 170: "forest"},
    "esri": {1: "water", 2: "forest", 5: "cropland", 7: "built", 11: "rangeland"},
    "glc_fcs30d": {12: "cropland", 140: "tundra", 150: "bare", 185: "wetland", 190: "built"},
    "globeland30": {10: "cropland", 20: "forest", 50: "wetland", 60: "water", 80: "built"},
    "jrc_tmf": {1: "undisturbed_forest", 3: "deforested", 4: "regrowth", 5: "water"},
    "mapbiomas_brazil": {9: "plantation", 24: "built", 31: "water", 35: "cropland", 49: "forest"},
    "modis_igbp": {12: "cropland", 13: "built", 15: "snow", 16: "bare", 17: "water"},
    "nlcd": {11: "water", 52: "shrub", 81: "pasture", 82: "crops"},
    "worldcover": {10: "trees", 40: "cropland", 50: "built", 80: "water"},
}


def expand(text):
    ranges = [word.split("-") for word in text.split()]
    return sorted(code for ends in ranges for code in range(int(ends[0]), int(ends[-1]) + 1))


@pytest.fixture
def legend(study, name):
    maps = 'map 2000 = raster("a.tif")\nmap 2010 = raster("b.tif")'
    return study(f'import "std/legends/{name}.lus"\n{maps}', base=False)


def codes_of(legend):
    return [code for land in legend.classes for code in land.codes]


@pytest.mark.parametrize("name", LEGENDS)
def test_the_codes_are_the_published_ones(name, legend):
    classes, missing = PUBLISHED[name]
    assert sorted(codes_of(legend)) == expand(classes)
    assert list(legend.ignore) == expand(missing)


@pytest.mark.parametrize("name", LEGENDS)
def test_no_code_or_colour_is_used_twice(legend):
    codes = [*codes_of(legend), *legend.ignore]
    assert len(set(codes)) == len(codes)
    assert len({land.color for land in legend.classes}) == len(legend.classes)


@pytest.mark.parametrize("name", LEGENDS)
def test_codes_have_their_published_meaning(name, legend):
    owners = {code: land.name for land in legend.classes for code in land.codes}
    assert {code: owners[code] for code in MEANINGS[name]} == MEANINGS[name]


@pytest.mark.parametrize("name", LEGENDS)
def test_the_docs_list_the_classes(name, legend):
    page = (ROOT / "docs/legends.md").read_text("utf-8")
    [row] = re.findall(rf"^\| `{name}\.lus` \|.*", page, re.MULTILINE)
    assert re.findall(r"`(\w+)`", row.split("|")[3]) == [land.name for land in legend.classes]
