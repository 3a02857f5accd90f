"""Lists the settings of each block and the arguments of each function.

The resolver checks studies against these lists. The meanings are shown in editors and in
docs/options.md.
"""

from typing import NamedTuple

from landlang.syntax.tokens import OBJECTIVES, RULES

_SPEC_SETTINGS = {
    "demand": "How much changes: markov(), responsive(), linear(), table(...) or matrix(...).",
    "step": "The time between simulated maps, as in `5 years`. The default is 1 year.",
    "displace": "The share of barred or forced change made up elsewhere. The default is 100 %.",
}

SETTINGS: dict[str, dict[str, str]] = {
    "study": {
        "title": "The report's title.",
        "note": "A text that is shown under the title.",
        "seed": "The seed of the fits, of the validations and of each scenario's first run. "
        "The default is 0.",
        "ignore": "The map codes, or classes, of cells that are outside the study area.",
        "region": "A zone to clip the maps to.",
        "cost_curve": "The measures of the opportunity-cost curve, as in `profit per emissions`.",
    },
    "class": {
        "codes": "Its values in the maps, or other classes to merge into it.",
        "label": "Its name in the report.",
        "color": 'Its colour, as in "#1b7837".',
    },
    "grid": {
        "cell": "The side of a cell.",
        "crs": 'The coordinate system, as in "EPSG:32648".',
        "unit": "The length of one map unit, for maps with no CRS.",
    },
    "measure": {
        "unit": 'What is counted, as in "tC". It may then follow a number: `500 tC`.',
        "per": "The area that each amount is for: `1 ha`, or for a flow `1 ha per year`.",
    },
    "download": {"url": "Where the file is published.", "sha256": "The hash of its bytes."},
    "stock": {"start": "Its value in the start year.", "change": "What each year adds to it."},
    "model": {
        "fuse": "One learner, a weighted sum of learners, or learned(...).",
        "allocate": "The allocator. The default is ranked().",
        "drivers": "The drivers of each learner that lists none of its own.",
        "fit": "The period, or periods, to learn from. By default all known ones are used.",
        "fit_in": "A zone. The model learns only there, and is applied everywhere.",
        "fit_per": "A partition. The model learns in each part separately.",
        "follows_demand": "If false, only the changes that the rules force are made.",
        "cite": "The article that describes the model.",
    },
    "scenario": {
        "until": "The last simulated year.",
        "model": "The model. The default is auto.",
        "start": "The mapped year to start from. The default is the latest.",
        "runs": "How many futures give the ranges. The default is 20, or fewer on a large grid.",
        **_SPEC_SETTINGS,
    },
    "validate": {
        "period": "The mapped years to simulate from and to. The default is the last two.",
        "models": "The models to score beside the baselines. The default is [auto].",
        "protocol": "held_out (the default), rolling, in_sample or blocks(50 km).",
        "runs": "How many times to simulate, each time with different random numbers.",
        "refit": "If true, the models are trained again for each run.",
        "benchmark": "A model such as vt0007. Each model's loss is then tested against its loss.",
        "squares": "The side of the squares in the test against a benchmark, as in `50 cells`.",
        "future_loss": "The loss to map after the last year of that test, as in `300 ha per year`. "
        "The default is the mean of its two periods.",
        **_SPEC_SETTINGS,
    },
    "search": {
        "scenario": "The scenario that each candidate extends.",
        "trials": "The most candidates to simulate. The default is 60, or more for many parts.",
        "runs": "The runs whose mean judges each candidate. The default is 1.",
    },
    "policy": {"displace": _SPEC_SETTINGS["displace"]},
}

_SPEC_BLOCKS = ("scenario", "validate", "policy")
# The blocks in which each kind of statement may appear. "study" is the top level of a file.
ALLOWED_IN: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("import", "map", "class", "measure", "grid", "download"), ("study",)),
    **dict.fromkeys(("model", "policy", "scenario", "validate", "search"), ("study",)),
    **dict.fromkeys(("driver", "layer", "zone"), ("study", *_SPEC_BLOCKS)),
    **dict.fromkeys((*RULES, "lift", "apply", "stock", "demand"), _SPEC_BLOCKS),
    "param": ("study", "scenario"),
    **dict.fromkeys(("vary", *OBJECTIVES), ("scenario", "search")),
    **dict.fromkeys(("choose", "require"), ("search",)),
    "conversion": ("measure",),
    "sweep": ("scenario", "validate"),
    "expect": ("validate",),
    "learner": ("study", "model"),
}

# The lines of these blocks that are not settings, each with an example.
LINES = {
    "measure": {
        "forest = 120": "A class's amount: a number, a layer or `by_age(...)`. The default is 0.",
        "forest -> palm = 220": "A conversion's amount: a number or a layer. It makes a flow.",
    },
    "search": {
        "vary price = between(0.8, 1.5)": "A param to search, in a range or in a list.",
        "choose reserve from district": "A zone that holds whichever parts the search chooses.",
        "maximise income": "A goal, also with `minimise`. A search has one or two.",
        "require emissions <= 50 % of emissions(trend)": "A limit that the winner must meet.",
    },
}


class Function(NamedTuple):
    meaning: str
    positional: tuple[str, ...] = ()
    named: tuple[str, ...] = ()


SCORES = (
    *("fom", "hits", "misses", "wrong_hits", "false_alarms"),
    *("oa", "kappa", "kappa_simulation", "brier"),
    *("district_error", "edge_ratio", "far_ratio", "patch_ratio"),
)
FUNCTIONS = {
    "raster": Function(
        "A raster file, or a list of files as a mosaic.",
        ("path",),
        ("band", "layer", "nodata", "fill", "crs", "categorical"),
    ),
    "vector": Function(
        "The features of a vector file, or with `field` their values.",
        ("path",),
        ("layer", "where", "field", "buffer", "crs", "encoding", "categorical"),
    ),
    "distance": Function("The ground distance to a class or a zone.", ("to",)),
    "edge_distance": Function(
        "The ground distance to the nearest cell of another class, even beyond the region.", ("of",)
    ),
    "slope": Function("The slope of an elevation layer, as an angle.", ("of",)),
    "aspect": Function("The direction that the ground faces, as an angle.", ("of",)),
    "share": Function("The share of nearby cells in a class or a zone.", ("of", "within")),
    "partition": Function("One part for each value of a layer.", ("of",)),
    "kmeans": Function("Zones of similar cells, from several layers.", ("layers",), ("k", "prior")),
    "area": Function("The ground area of classes or of a zone.", ("of", "year", "zone")),
    "min": Function("The least of several values.", ("values",)),
    "max": Function("The greatest of several values.", ("values",)),
    "abs": Function("A value without its sign.", ("of",)),
    "sqrt": Function("The square root.", ("of",)),
    "log": Function("The natural logarithm.", ("of",)),
    "exp": Function("e to the power of a plain number.", ("of",)),
    "markov": Function("Demand at the mapped rates of conversion.", ("period",), ("per",)),
    "responsive": Function("Demand that follows the model's chances on the land that is left."),
    "linear": Function("Demand that continues each class's gain or loss.", ("period",)),
    "table": Function(
        "A demand's class totals by year, or a measure's amount for each class, from a CSV file or "
        "an Excel workbook.",
        ("path",),
        ("column", "key", "unit", "per", "sheet", "encoding"),
    ),
    "matrix": Function("Demand at rates of conversion that you give.", ("rates", "years")),
    "observed": Function("The class totals of a hindcast's end map."),
    "by_age": Function(
        "A class's amount in a measure, by the years since a cell took that class.",
        ("values",),
        ("start",),
    ),
    "losses": Function("A flow: each cell's falls in a stock.", ("of",)),
    "gains": Function("A flow: each cell's rises in a stock.", ("of",)),
    "co2": Function("A measure of carbon, as carbon dioxide.", ("of",)),
    "priced": Function("A measure times a price, in another unit.", ("of", "price"), ("unit",)),
    "npv": Function("A flow, discounted to the start year.", ("of", "rate")),
    "habitat_quality": Function(
        "The area of habitat, weighted by its quality as InVEST defines it.",
        ("habitat", "threats"),
        ("access", "half_saturation"),
    ),
    "threat": Function(
        "A class or a zone that degrades habitat nearby.",
        ("of", "reach"),
        ("weight", "decay", "sensitivity"),
    ),
    "core_area": Function("The area of a class that is far from its edge.", ("of", "edge")),
    "edge_density": Function("The metres of a class's edge in a hectare of land.", ("of",)),
    "patch_count": Function("The number of a class's patches.", ("of",)),
    "largest_patch": Function("The area of a class's largest patch.", ("of",)),
    "effective_mesh_size": Function("The area of a class that is in reach of a point.", ("of",)),
    "learned": Function(
        "A fusion whose weights are fitted.", ("learners",), ("per_cell", "suppress")
    ),
    "between": Function("The range in which `vary` draws or searches a value.", ("low", "high")),
    "blocks": Function("A protocol that holds out square blocks of land.", ("size",)),
    **{score: Function("A model's score in an `expect`.", ("model",)) for score in SCORES},
}
