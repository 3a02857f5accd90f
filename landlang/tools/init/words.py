"""What the words in a file's name suggest, in the languages in which people often name them.

Each pattern is searched in the result of `words`.
"""

import re
import unicodedata


def words(name: str) -> str:
    """Return the words of a name, in lower case and without accents: "distRío_2" is "dist rio"."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not "\u0300" <= c <= "\u036f")
    split = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return " ".join(re.findall(r"[^\W\d_]+", split.lower()))


def _any_of(anywhere: str, alone: str = "") -> re.Pattern[str]:
    """Return a pattern for parts that may be anywhere in a word, and for whole words."""
    whole = [rf"(?<![a-z]){word}(?![a-z])" for word in alone.split()]
    return re.compile("|".join([*anywhere.split(), *whole]))


LAND_USE = _any_of(
    "land.?(use|cover) lulc lucc clcd nlcd clc corine (?<!tree)(?<!tree.)cover classif "
    "supervised mapbiomas tutupan penutup penggunaan uso.?(d[eo]l?.)?s(ue|o)lo cobertura occ.?sol "
    "occupation nutzung 土地 用地 地类 覆被",
    "l[uc] lcc lccs ocs",
)
ELEVATION = _any_of("elev altit srtm gdem ketinggian 高程 海拔", "d[et]m md[et] mnt alt height")
SLOPE = _any_of("slope declivi pendiente pente lereng 坡度", "slp")
RELIEF = _any_of("aspect hillshade curvat rugged landform 坡向", "twi tpi tri")
TERRAIN = re.compile("|".join(each.pattern for each in (ELEVATION, SLOPE, RELIEF)))
SOIL = _any_of("soil geol litho (?<!uso.)solos (?<!uso.)suelos 土壤 地质", "clay sand silt tanah")
DISTANCE = _any_of(
    r"dist(?!ri|ur) euclid proxim jarak 距 ^(d|to)\s ^to(?=city|town|road)", "euc dis"
)
QUANTITY = re.compile(
    "|".join(
        each.pattern
        for each in (
            ELEVATION,
            SLOPE,
            DISTANCE,
            _any_of(
                r"aspect hillshade pop(ul|d|\b) densi rainf precip temperat gdp ndvi ndbi night "
                "tree.?cover biomass kepadatan 人口 降水 降雨 气温 坡向 灯光",
                "ntli? agb npp evi lst rain prec? te?mp? dens",
            ),
        )
    )
)
CATEGORY = _any_of("soil geol litho landform zon type class distri town county provin admin 类型")
# Things that are drawn as lines or points, and matter by their distance.
NETWORK = _any_of(
    "(?<!b)road highway (?<!t)rail (?<!d)river stream station "
    "estrada rodovia carretera jalan sungai 路 河",
    "rios?",
)
RESTRICTION = _any_of(
    "restri constrain exclu protect proteg reserv park no.?go lindung open.?water 限制 保护 红线",
    "pa",
)
BOUNDARY = _any_of(
    "bound border outline country ctry study.?area limite batas de.estud?io de.estudo d.etude "
    "untersuchung calisma.alan границ 边界 范围 研究区",
    "[ar]oi extent",
)
ADMIN = _any_of("admin district county provin municip village bound 行政")
# Another program's forecasts.
FORECAST = _any_of(
    "simul predic predik previs prognos forecast proye(ks|cci|ctad) projec(tion|ao) s?[ck]enario "
    "futur tahmin прогноз 模拟 预测 情景",
    "sim pred bau ssp rcp landscape",
)
# The names of models. They mark a forecast if the other maps do not have them.
MODEL = _any_of("markov molusce dinamica sleuth", "ca ann mlp flus plus clues? lcm")
RESULT = _any_of("result output hasil salida saida sortie 结果 输出", "out")
# Layers that are computed from the maps, and so hold their change.
DERIVED = _any_of(
    "prob suitab potential risk transi change expan defor certainty mudan cambio perubahan "
    "概率 变化 扩张",
    "gain loss lossyear fcc trend",
)
# With these, a word such as "risk" is about nature, or the layer is said to be an input.
NATURAL = _any_of("flood slide fire drought erosion soil climat seism quake driv factor variab")
IMAGERY = _any_of("landsat sentinel layer.?stack composite", "l[ctem].l.(sp|tp) sr.b rgb")
QUALITY = _any_of("quality", "qc qa num$")
DISCARDED = _any_of("backup trash", "old bak tmp temp error copy raw")
SAMPLES = _any_of(
    "(?<!s)train (?<!re)sample signature accura valida ground.?truth amostra muestra 样本 验证",
    "gcps? uji",
)
# Words that people add to the name of a map without making it another kind of map.
HARMLESS = re.compile(
    rf"{LAND_USE.pattern}|final|clip\w*|new|reclass\w*|utm|map|land|use|true|\b[a-z]\b"
)
# What a map of only two classes may be a map of.
THEME = _any_of("", "forest urban built")
CLASS_NAME = _any_of(
    "fores?t flores wood grass crop farm agric urban built settle water bare shrub wetland past "
    "bosque agua cultiv hutan sawah mukiman 林 草 耕 水 建设"
)
