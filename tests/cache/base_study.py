"""The small study that every edit starts from. An edit fills some of its slots with other text."""

from string import Template

TEMPLATE = Template("""\
$top
$classes
$maps
$drivers

model simple {
  learner main = $learner
  fuse = $fuse
  allocate = $allocator
  $model
}

$simulation
""")
SCENARIO = Template("""\
scenario plan {
  model = $uses
  $years
  $scenario
}""")
VALIDATION = Template("""\
validate past {
  models = $models
  $validation
}""")

SLOTS = {
    "top": "",
    "classes": "class forest { codes = [1] }, class crop { codes = [2] }\n"
    "class town { codes = [3] }",
    "maps": "\n".join(f'map {year} = raster("{year}.tif")' for year in (2000, 2005, 2010)),
    "drivers": 'driver height = raster("height.tif"), driver rain = raster("rain.tif")',
    "learner": "logistic(windows = [], distances = false)",
    "fuse": "main",
    "allocator": "ranked()",
    "model": "",
    "uses": "simple",
    "years": "until = 2020, step = 10 years",
    "scenario": "",
    "models": "[simple]",
    "validation": "",
}


def study_text(**slots):
    """Return the study. If the slot `validation` is given, it has that and no scenario."""
    if unknown := slots.keys() - SLOTS.keys():
        raise TypeError(f"the base study has no slot named {unknown}")
    simulation = VALIDATION if "validation" in slots else SCENARIO
    slots = SLOTS | slots
    return TEMPLATE.substitute(slots, simulation=simulation.substitute(slots))
