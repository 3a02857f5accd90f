"""A synthetic study with something for every part of the report, and with awkward labels."""

import numpy as np

from tests.gis import block, write_vector
from tests.studies import OUTSIDE, evolving, write_study

SIDE, YEARS = 40, (2010, 2020, 2030)
LABELS = {
    "forest": "<script>alert(1)</script>",
    "crop": "=1+1",
    "town": "城镇",
    "water": "जल क्षेत्र",
}
WARDS = ["007", "{=2+2}", "US$ 5 & US$ 6", "https://example.org"]  # each has ten columns
STUDY = """
title = "</title><img src=x onerror=alert(1)>"
note = "Synthetic & <free>"
zone park = raster("north.tif") == 1
zone ward = partition(vector("wards.geojson", field = "name"))
measure carbon { forest = 150, crop = 30, unit = "tC", per = 1 ha }
measure cleared = losses(carbon)
validate past {
  period = 2000 -> 2010
  protocol = in_sample
  models = [nearest_edge]
}
scenario trend {
  model = random
  until = 2030
  step = 10 years
  runs = 3
}
scenario green extends trend {
  protect park
  cap town <= 0.9 * area(town) by 2030
}
"""


def mapped():
    maps = dict(zip((2000, 2010), evolving(3, (SIDE, SIDE), 4, change=0.3), strict=True))
    for cells in maps.values():
        cells[-3:, :3] = OUTSIDE
    return maps


def write_sample(folder):
    wards = [block(0, 10 * i, SIDE, 10, cell=1000) for i in range(4)]
    write_vector(folder / "wards.geojson", wards, name=WARDS)
    path = write_study(folder, mapped(), STUDY, 4, {"north": np.indices((SIDE, SIDE))[0] < 20})
    text = path.read_text("utf-8")
    for name, label in LABELS.items():
        text = text.replace(f"class {name} {{", f'class {name} {{ label = "{label}",')
    path.write_text(text, "utf-8")
    return path
