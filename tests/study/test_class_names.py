import pytest

from landlang.study.class_names import land_cover_of
from landlang.study.resolve.colors import choose_color

NAMES = {
    "built": [
        *("artificial surfaces", "developed, low intensity", "Developed, Open Space", "Built-up"),
        *("settlement", "impervious", "residential", "BuiltUp", "builtup", "URBAN", "town2"),
        *("suburban", "peri-urban", "downtown", "megacity", "resettlement", "ruralsettlement"),
        *("urban_green", "forest_settlement", "riverside town", "residential with trees"),
        *("Artificial, non-agricultural vegetated areas", "non_residential_built"),
        *("建设用地", "城镇用地", "农村居民点", "不透水面"),
    ],
    "water": ["Open Water", "freshwater", "artificial_lake", "artificial pond", "水体", "人工湖"],
    "wetland": ["woody_wetland", "Mangroves", "non_forest_wetland", "湿地", "红树林"],
    "plantation": ["oil_palm", "rubber_agroforest", "果园"],
    "forest": ["Tree cover", "rainforest", "reforested", "urban forest", "林地", "城市森林"],
    "cropland": ["farmland", "rice", "Non-irrigated arable land", "耕地", "水田"],
    "grass": ["Shrub/Scrub", "artificial_grassland", "treeless_pasture", "草地"],
    "snow": ["Perennial Ice/Snow", "冰川"],
    "bare": ["open_land", "outcrop", "ice-free rock", "裸地"],
    None: [
        *("undeveloped", "non_urban", "NonUrban", "nonurban", "non-built-up", "unbuilt"),
        *("rural_non_built", "not yet built", "no_trees", "un-developed", "pervious"),
        *("deforested", "unforested", "nonforest", "uncultivated"),
        *("非建设用地", "非城镇建设用地", "未建成区", "非林地"),
        *("electricity", "street", "disturbance", "watershed", "ponderosa", "class_7", ""),
    ],
}


@pytest.mark.parametrize(
    ("name", "cover"), [(name, cover) for cover, names in NAMES.items() for name in names]
)
def test_land_cover_of_a_name(name, cover):
    assert land_cover_of(name) == cover


@pytest.mark.parametrize("name", ["unbuilt", "rural_non_built", "nonforest", "非建设用地"])
def test_a_negated_name_gets_the_colour_of_an_unknown_name(name):
    assert choose_color(name, ()) == choose_color("class_7", ())


def test_a_name_uses_its_second_land_cover_when_the_first_has_no_colour_left():
    plantation = choose_color("rubber_agroforest", ())
    assert plantation == "#999933"
    assert choose_color("rubber_agroforest", [plantation]) == choose_color("forest", ())
