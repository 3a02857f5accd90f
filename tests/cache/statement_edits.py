"""Edits to the text of a study, one for each statement, setting, function and argument."""
# ruff: noqa: E501  (an edit keeps to one line, however long)

from tests.cache.base_study import SLOTS
from tests.cache.edit import DIAGNOSTICS, edit
from tests.cache.inputs import SHIFTED

SUMMARY, REPORT = "summary.json", "report.html"
PARK = 'zone park = vector("park.geojson")'
DISTRICT = 'zone district = partition(vector("districts.shp", field = "name"))'
ZONES = {"park": PARK, "district": DISTRICT}
CARBON = 'measure carbon { forest = %s, unit = "%s", per = %s }'
DOWNLOAD = 'download "height.tif" { url = "https://example.invalid/%s", sha256 = "%s" }'
TWO_STEPS = "until = 2020, step = 5 years"
SECOND = "learner second = nearness()"
NETWORKS = {
    "learner": "agents(epochs = 1, batches = 2)",
    "model": "learner second = lstm(epochs = 1, batches = 2, width = 4)",
}
MAPS_WITH_4 = SLOTS["maps"].replace("2010.tif", "2010_with_4.tif")
MAPS_WITH_NO_CRS = SLOTS["maps"].replace(".tif", "_no_crs.tif")
CODES = "class forest { codes = [%s] }, class crop { codes = [%s] }, class town { codes = [3] }"
SWAPPED, SWAPPED_BACK = CODES % ("<<1|2>>", "<<2|1>>"), CODES % ("<<2|1>>", "<<1|2>>")
# The heading of labels.csv spells the one label in cp1251, and the other in KOI8-R.
RUSSIAN = SLOTS["classes"].replace("[1]", '[1], label = "лес"').replace("[2]", '[2], label = "КЕЯ"')
TABLE = 'demand = table("demand.csv", unit = 1 km2)'
ALLOW = 'allow table("allow.csv")'
# Only forest may become town. There are 273 cells of it, or 170 when the codes are swapped.
GAIN_200 = f"{ALLOW}\nredline town >= 333 km2 by 2020"
GAIN_210 = f"{ALLOW}\nredline town >= 343 km2 by 2020"
# The maps never show a town that becomes something else, so the run adds a note about it.
UNMAPPED = "target town = 100 km2"
CONFLICT = "protect town\ncap town <= 100 km2"


def classes(forest="codes = [1]", town="codes = [3]"):
    return f"class forest {{ {forest} }}, class crop {{ codes = [2] }}, class town {{ {town} }}"


def driver(expression, top=""):
    """The usual drivers become layers, so that a run reads only those that the edit uses."""
    layers = SLOTS["drivers"].replace("driver ", "layer ")
    return edit(top=f"driver extra = {expression}\n{top}".strip(), drivers=layers)


def zone(expression):
    return edit(top=f"zone kept = {expression}", scenario="protect kept", refits=False)


def rule(text, top="", **more):
    """Every zone adds to the time of a run, so only those that the edit names are declared."""
    zones = [line for name, line in ZONES.items() if name in text + top]
    return edit(scenario=text, top="\n".join([*zones, top]), refits=False, **more)


def timed_rule(text):
    return rule(text, years=TWO_STEPS)


def child(text, parent="", **more):
    top = f"{PARK}\nscenario child extends plan {{ {text} }}"
    name = f"{parent}; in a child: {text}".removeprefix("; ")
    return edit(name, top=top, scenario=parent, years=TWO_STEPS, refits=False, **more)


def validation(text, **more):
    """A hindcast takes one step, unless the edit is about its steps."""
    return edit(validation=text if "step" in text else f"step = 5 years\n{text}", **more)


STUDY = [
    edit(top='title = "<<One|Two>>"', changes=REPORT),
    edit(top='note = "<<One|Two>>"', changes="figures/*.png"),
    edit(top="seed = <<1|2>>", allocator="sampled()"),
    edit(top="ignore = [4<<|, 3>>]", classes=classes(town="codes = [<<3|5>>]"), maps=MAPS_WITH_4),
    edit(top='region = raster("height.tif") > <<10|20>>'),
    edit(top="grid { cell = <<1|2>> km }"),
    edit(top=f'grid {{ crs = "<<EPSG:32633|{SHIFTED}>>" }}'),
    edit(top="grid { unit = <<1|2>> m }", maps=MAPS_WITH_NO_CRS, drivers="", changes="*/areas.csv"),
    edit(top=CARBON % ("<<120|90>>", "tC", "1 ha"), changes=SUMMARY),
    edit(top=CARBON % ("120", "<<tC|kg>>", "1 ha"), changes=SUMMARY),
    edit(top=CARBON % ("120", "tC", "<<1|2>> ha"), changes=SUMMARY),
    edit("a download's url", top=DOWNLOAD % ("<<a|b>>.tif", "0" * 64), changes=None),
    edit("a download's sha256", top=DOWNLOAD % ("a.tif", "0" * 63 + "<<0|1>>"), changes=None),
    edit("give a map another year", maps=SLOTS["maps"].replace("map 2000", "map <<2000|1995>>"), changes=SUMMARY),
    edit("add a map", maps="<<|" + SLOTS["maps"].replace("\n", ">>\n", 1)),
    rule("cap town <= ceiling", "param ceiling = <<150|170>> km2"),
    rule("cap town <= ceiling", "param ceiling = 150 km2", params=[("ceiling", "170km2")], name="--set"),
    rule("cap town <= ceiling", 'import "<<library|other_library>>.lus"'),
    rule("cap town <= <<a|b>>.ceiling", 'import "library.lus" as a, import "other_library.lus" as b'),
    rule("cap town <= a.ceiling", 'import "library.lus" as <<a|b>>, import "other_library.lus" as <<b|a>>'),
]  # fmt: skip

CLASSES = [
    edit(classes=classes("codes = [1<<|, 4>>]", "codes = [3<<, 4|>>]"), maps=MAPS_WITH_4),
    edit(classes=classes('codes = [1], label = "<<Wood|Trees>>"'), scenario=UNMAPPED),
    edit(classes=classes('codes = [1], color = "<<#117733|#aa3377>>"')),
    edit("swap two codes", classes=SWAPPED),
    edit("swap two codes under a rule", classes=SWAPPED, scenario="protect forest"),
    edit("swap two codes under a demand table", classes=SWAPPED, scenario=TABLE),
    edit("swap two codes under an allow table", classes=SWAPPED, scenario=ALLOW),
    edit("swap two codes under a hindcast's allow table", classes=SWAPPED, validation=f"step = 5 years, {ALLOW}"),
    edit("swap two codes under a measure", classes=SWAPPED, top=CARBON % ("120", "tC", "1 ha")),
    edit("swap two codes, so that the rules conflict", classes=SWAPPED, scenario=GAIN_200, changes=DIAGNOSTICS, fails=(False, True)),
    edit("swap two codes, so that a conflict ends", classes=SWAPPED_BACK, scenario=GAIN_210, changes=DIAGNOSTICS, fails=(True, False)),
]  # fmt: skip

NAMES_AND_LINES = [
    edit("rename a class", rename=("forest", "wood"), scenario=UNMAPPED),
    edit("rename a scenario that has a note", rename=("plan", "vision"), scenario=UNMAPPED),
    edit("rename a validation that has a note", rename=("past", "check"), validation="step = 5 years, target town = 80 km2"),
    edit("rename a model", rename=("simple", "plain")),
    edit("rename a validated model", rename=("simple", "plain"), validation="step = 5 years"),
    edit("rename a learner", rename=("main", "first"), changes=SUMMARY),
    edit("rename a driver", rename=("height", "altitude"), changes=SUMMARY),
    edit("rename a measure", rename=("carbon", "biomass"), top=CARBON % ("120", "tC", "1 ha"), changes=SUMMARY),
    edit("rename a stock", rename=("jobs", "homes"), scenario="stock jobs { start = 140, change = 2 }, demand town = jobs * 1 km2", changes=SUMMARY),
    rule("protect park", name="rename a zone", rename=("park", "reserve"), changes=SUMMARY),
    rule("cap town <= 60 km2 in each district", name="rename a partition", rename=("district", "ward"), changes=SUMMARY),
    rule("protect park as <<first|second>>", changes=SUMMARY),
    rule(CONFLICT, name="rename a scenario whose rules conflict", rename=("plan", "vision"), changes=DIAGNOSTICS, fails=(True, True)),
    rule(f"<<|\n\n>>{CONFLICT}", name="move rules that conflict", changes=DIAGNOSTICS, fails=(True, True)),
    rule(f"<<|protect crop in park\n>>{CONFLICT}", name="add a rule above a conflict", changes=DIAGNOSTICS, fails=(True, True)),
    rule("protect town\ncap town <= <<150|100>> km2", changes=DIAGNOSTICS, fails=(False, True)),
    rule("<<|\n\n>>protect park, demand town = 150 km2", name="move a line that has a warning", changes=DIAGNOSTICS),
    rule("<<protect park, cap town <= 150 km2|cap town <= 150 km2, protect park>>", name="exchange two rules", changes=None),
    edit("move every line down", top="<<|# A comment.\n\n>>", scenario=UNMAPPED, changes=None, refits=False),
]  # fmt: skip

LAYERS = [
    driver('raster("<<wet|outline>>.tif")'),
    driver('raster("bands.tif", band = <<1|2>>)'),
    driver('raster("soil.tif"<<|, nodata = 2>>)'),
    driver('raster("soil.tif", nodata = 2<<|, fill = 9>>)'),
    driver('raster("layers.gpkg", layer = "<<height|rain>>")'),
    driver('raster("layers.zip/<<height|rain>>.tif")'),
    driver('raster(["height.tif", "<<north|south>>.tif"])'),
    edit(maps=SLOTS["maps"].replace('"2000.tif")', '"2000.tif") * 0 + raster("<<2000|2005>>.tif")'), name="a map from an expression"),
    edit(top='zone part = partition(vector("districts.shp", field = "local"<<|, encoding = "cp1252">>))', changes="*/areas.csv", refits=False),
    edit(scenario='demand = table("book.xlsx", sheet = "<<low|high>>", unit = 1 km2)', refits=False),
    edit(scenario='demand = table("labels.csv", unit = 1 km2, encoding = "<<cp1251|koi8_r>>")', classes=RUSSIAN, refits=False),
    driver(f'raster("soil.tif"<<|, crs = "{SHIFTED}">>)'),
    driver('raster("soil.tif"<<|, categorical = true>>)'),
    driver('vector("<<park|outline>>.geojson")'),
    driver('vector("roads.gpkg", layer = "<<old|new>>")'),
    driver('vector("districts.shp", where = "rank = <<1|2>>")'),
    driver('vector("districts.shp", field = "<<rank|level>>")'),
    driver('vector("park.geojson", buffer = <<1|3>> km)'),
    driver(f'vector("districts.shp", field = "rank"<<|, crs = "{SHIFTED}">>)'),
    driver('vector("districts.shp", field = "rank"<<|, categorical = true>>)'),
    driver("distance(<<crop|[crop, town]>>)"),
    driver("edge_distance(<<crop|forest>>)"),
    driver("distance(town at <<2000|2005>>)"),
    driver("slope(<<height|rain>>)"),
    driver("aspect(<<height|rain>>)"),
    driver("share(<<town|crop>>, within = 3 km)"),
    driver("share(town, within = <<3|5>> km)"),
    driver("min(height, <<30|60>>)"),
    driver("max(height, <<30|60>>)"),
    driver("abs(height - <<30|60>>)"),
    driver("sqrt(<<height|rain>>)"),
    driver("log(<<height|rain>>)"),
    driver("exp(height / <<30|60>>)"),
    driver("height <<*|/>> rain"),
    driver("{ 2000: height, <<2005|2010>>: rain }"),
    driver("sqrt(base)", "layer base = height + <<1|50>>"),
    driver("kmeans(<<height|rain>>, k = 2)"),
    driver("kmeans(height, rain, k = <<2|3>>)"),
    driver("kmeans(height, rain, prior = <<[[-1, 0], [1, 0]]|[[0, -1], [0, 1]]>>)"),
    zone("height > <<40|70>>"),
    zone("height > 40 and rain > <<40|70>>"),
    zone("height > 70 or rain > <<40|70>>"),
    zone("<<|not >>height > 50"),
    zone('raster("soil.tif") == [1, <<2|3>>]'),
    zone("crop at <<2000|2005>>"),
    zone('partition(vector("districts.shp", field = "name")) == "<<West|East>>"'),
    edit(top='zone part = partition(raster("<<soil|wet>>.tif"))', scenario="redline forest >= 0.9 * area(forest) in each part", refits=False),
]  # fmt: skip

MODELS = [
    edit(learner="<<uniform|nearness>>()"),
    edit(fuse="<<0.5|0.9>> * main + <<0.5|0.1>> * second", model=SECOND),
    edit(fuse="learned(main, <<second|third>>)", model=f"{SECOND}, learner third = logistic(learn = presence)", changes=SUMMARY),
    edit(fuse="learned(main, second<<|, suppress = main>>)", model=SECOND),
    edit(allocator="<<ranked|sampled>>()"),
    edit(model="drivers = [<<height|rain>>]"),
    edit(model="fit = <<2000 -> 2005|2005 -> 2010>>"),
    edit(model="fit_in = <<|not >>park", top=PARK),
    edit(model="<<|fit_per = part>>", top='zone part = partition(raster("outline.tif"))'),
    edit(model="follows_demand = <<true|false>>"),
    edit(model='cite = "<<One|Two>> (2020)"', changes=REPORT),
    edit(uses="other", top="model other extends simple { override learner main = logistic(penalty = <<1|100>>) }"),
    edit(uses="other", top="model other extends <<simple|nearest_edge>> { allocate = sampled() }"),
    edit(fuse="0.5 * main + 0.5 * shared", top="learner shared = logistic(penalty = <<1|100>>)"),
]  # fmt: skip

# These import torch, as the options of deep learners do.
NETWORK_MODELS = [edit(fuse="learned(main, second, per_cell = <<false|true>>)", **NETWORKS)]

SCENARIOS = [
    edit(uses="<<simple|nearest_edge>>"),
    edit(years="until = <<2015|2020>>, step = 5 years"),
    edit(years="until = 2020, step = <<10|5>> years"),
    edit(scenario="start = <<2010|2005>>"),
    edit(scenario="runs = <<2|3>>", allocator="sampled()"),
    rule("protect park, displace = <<100|20>> %"),
    timed_rule("demand = <<markov|responsive>>()"),
    rule("demand = responsive(), protect park, scale forest -> crop times <<0.5|1.5>>"),
    rule("cap town <= ceiling, override param ceiling = <<150|170>> km2", "param ceiling = 200 km2"),
    rule("cap town <= ceiling, sweep ceiling = [<<140|150>> km2]", "param ceiling = 200 km2", changes="*/sweeps.csv"),
    rule("runs = 2, target town = goal, vary goal = between(<<140|150>> km2, 200 km2)", "param goal = 160 km2", changes="*/ranges.csv"),
    rule("runs = 2, target town = goal, vary goal = between(140 km2, <<180|200>> km2)", "param goal = 160 km2", changes="*/ranges.csv"),
    rule("demand = <<markov|linear>>()"),
    rule("demand = markov(<<2000 -> 2005|2005 -> 2010>>)"),
    rule("demand = markov(<<|per = district>>)"),
    rule("demand = linear(<<2000 -> 2005|2005 -> 2010>>)"),
    rule('demand = table("<<demand|other_demand>>.csv", unit = 1 km2)'),
    rule('demand = table("demand.csv", unit = <<1|0.9>> km2)'),
    rule("demand = matrix({ forest: { town: <<5|10>> % } }, years = 5)"),
    rule("demand = matrix({ forest: { town: 10 % } }, years = <<5|10>>)"),
    rule("demand town = <<150|170>> km2"),
    rule("demand <<town|crop>> = 150 km2"),
    rule("stock jobs { start = <<140|150>>, change = 2 }, demand town = jobs * 1 km2"),
    rule("stock jobs { start = 140, change = <<2|3>> }, demand town = jobs * 1 km2"),
    rule("stock jobs { start = 140, change = { 2010: 1, <<2013|2017>>: 4 } }, demand town = jobs * 1 km2"),
    child("override driver height = { 2010: height, 2015: <<rain|100 - height>> }"),
    child("override zone park = park and height > <<30|70>>", "protect park"),
    child("override cap town <= <<160|180>> km2", "cap town <= 150 km2"),
    child("lift <<first|second>>", "protect park as first, cap town <= 150 km2 as second"),
    child("protect crop", "cap town <= <<150|170>> km2", changes="*/child/*.tif"),
    child("<<|protect crop>>", "protect park"),
    edit(top="scenario other { until = 2015, model = simple, protect crop }\nscenario child extends <<plan|other>> { runs = 1 }", refits=False),
]  # fmt: skip

RULES = [
    rule("<<|protect park>>"),
    rule("protect <<forest|crop>>"),
    rule("protect forest in <<|not >>park"),
    timed_rule("protect park from <<2011|2016>>"),
    timed_rule("protect park until <<2015|2020>>"),
    rule("forbid <<forest|crop>> -> town"),
    rule("forbid forest -> <<crop|town>>"),
    rule(f"<<|{ALLOW}>>"),
    rule('allow table("<<allow|other_allow>>.csv")'),
    timed_rule("hold crop for <<1|10>> years"),
    rule("redline forest >= <<230|250>> km2"),
    timed_rule("redline forest >= 280 km2 by <<2015|2020>>"),
    rule("redline forest >= <<40|45>> % of region"),
    rule("redline forest >= 0.9 * area(forest) <<|in each district>>"),
    rule("<<redline|cap>> town <<>=|<=>> 170 km2"),
    rule("cap town <= <<150|170>> km2"),
    rule("cap town <= area(<<town|crop>>)"),
    rule("cap town <= area(crop, <<2005|2010>>)"),
    rule("cap town <= 133 km2 + 0.2 * area(forest, 2010, <<|not >>park)"),
    rule("cap forest -> crop <= <<2|4>> km2 per year"),
    rule("target town = <<150|170>> km2"),
    timed_rule("target town = 170 km2 by <<2015|2020>>"),
    rule("scale forest -> crop times <<0.5|1.5>>"),
    rule("prefer town in park times <<0.1|10>>"),
    rule("prefer town times <<height|1 / height>> ^ 8"),
    rule("target crop -> forest = <<10|20>> km2"),
    rule("apply <<first|second>>", "policy first { protect park }, policy second { protect crop }"),
    rule("apply green", "policy green { cap town <= <<150|170>> km2 }"),
    rule("apply green", "policy green { protect park, displace = <<100|20>> % }"),
]

SCORES = (
    *("fom", "hits", "misses", "wrong_hits", "false_alarms", "oa", "kappa", "kappa_simulation"),
    *("brier", "district_error", "edge_ratio", "far_ratio", "patch_ratio"),
)
VT0007 = 'import "std/models/vt0007.lus"'
VALIDATIONS = [
    validation("period = <<2005|2000>> -> <<2010|2005>>, protocol = in_sample"),
    validation("", models="[simple<<|, other>>]", top="model other extends simple { allocate = sampled() }"),
    validation("protocol = <<held_out|in_sample>>"),
    validation("protocol = blocks(<<6|8>> km)"),
    validation("runs = 2, refit = <<false|true>>", learner="random_forest(trees = 2)", changes=SUMMARY),
    validation("demand = <<markov()|observed()>>"),
    validation("step = <<5|1>> years", allocator="ranked(neighbourhood = 1)"),
    validation("runs = <<1|2>>", allocator="sampled()", changes=SUMMARY),
    validation("protect park, displace = <<100|20>> %", top=PARK, refits=False),
    validation("cap town <= <<100|110>> km2", refits=False),
    validation("sweep pull = [0, <<0.5|1>>]", top="param pull = 0", allocator="ranked(neighbourhood = pull)", changes=SUMMARY),
    validation("", top='zone belt = partition(raster("<<soil|wet>>.tif"))', name="a partition that is scored by part", refits=False, changes=SUMMARY),
    validation("squares = 5 cells, benchmark = <<vt0007|of_crop>>", top=f"{VT0007}\nmodel of_crop {{ fuse = edge_risk(crop) }}", changes=SUMMARY),
    validation("benchmark = vt0007, squares = <<5|8>> km", top=VT0007, refits=False, changes=SUMMARY),
    validation("benchmark = vt0007, squares = 5 km, future_loss = <<1|2>> km2 per year", top=VT0007, refits=False, changes="*/loss/vt0007-from-2010.tif"),
    validation("expect fom(simple) > <<0|1>>", changes=DIAGNOSTICS),
    validation("\n".join(f"expect {score}(<<simple|random>>) < 0" for score in SCORES), name="the model of each score", changes=DIAGNOSTICS),
]  # fmt: skip
