"""Guesses what kind of land a class is from its name or its label.

The guess chooses default colours, and finds the built class. It knows common English and
Chinese words. A land cover is one of a few broad kinds of land, such as "forest" or "built".
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, get_args

# When a name has words for several land covers, the earlier one here is chosen.
LandCover = Literal[
    "wetland", "water", "plantation", "forest", "built", "cropland", "grass", "snow", "bare"
]

# A word must start with one of these patterns. So "trees" is forest, and "street" is not.
_WORD_STARTS: dict[LandCover, str] = {
    "wetland": "marsh|swamp|mangrove|peat",
    "water": "river|lake|ocean|reservoir|ponds?$",
    "plantation": "orchard|agroforest|palm|rubber|vineyard",
    "forest": "wood|tree",
    "built": "(mega|inner|eco)?cit(y|ies)|residen",
    "cropland": "farm|agri|paddy|rice|arable|cultiv",
    "grass": "pasture|meadow|shrub|scrub|range",
    "snow": "ice|glacier",
    "bare": "barren|desert|sand|rock|outcrop|open|other",
}
# These may also stand later in a word, as in "rainforest" and "suburban".
_WORD_PARTS: dict[LandCover, str] = {
    "wetland": "wetland",
    "water": "water",
    "plantation": "plantation",
    "forest": "forest",
    "built": "built|urban|settle|town|develop|imperv|artificial|residential",
    "cropland": "(?<!out)crop",
    "grass": "grass",
    "snow": "snow",
    "bare": "bare",
}
# Chinese has no spaces. The longest term wins, so 水田 (paddy) is not read as 水 (water).
_CHINESE: dict[LandCover, str] = {
    "wetland": "湿地 沼泽 红树林",
    "water": "水 湖 河",
    "plantation": "园地 果园 种植园",
    "forest": "林",
    "built": "建 城 居民 住宅 不透水 人造地表",
    "cropland": "耕 农田 水田 水稻 水浇地 旱地",
    "grass": "草",
    "snow": "冰 雪",
    "bare": "裸 沙地 沙漠 荒漠",
}
_CHINESE_TERMS = {term: cover for cover, terms in _CHINESE.items() for term in terms.split()}

# These count only if no other word says what the land is, as "evergreen shrub" does.
_WEAK_WORDS: dict[LandCover, str] = {
    "forest": "evergreen|deciduous|conifer|broadlea|needlelea",
    "grass": "vegetat",
}

# These words contain one of the patterns above, but mean something else.
_FALSE_FRIENDS = "turban|watershed|watermelon|waterfront|riverside|lakeside|iceland|sandal"
_NEGATIONS = ("un", "non", "not", "no", "without", "非", "未", "无")
_NEGATING_PREFIXES = r".*(un|non)|not?|de|under"


def land_cover_of(name: str) -> LandCover | None:
    """Return the land cover that a class's name or label stands for, or None if it is unknown.

    "Built-up", "suburban" and "建设用地" are "built". "undeveloped" and "non_urban" are None.
    """
    return next(iter(land_covers_in(name)), None)


def land_covers_in(name: str) -> list[LandCover]:
    """Return every land cover that a name mentions and does not negate, the most likely first."""
    words = list(_affirmed(_words(name)))
    found = {cover for word in words for cover in _covers_of_word(word)}
    # In "artificial lake", the first word says only that people made it.
    others = {cover for word in words if word != "artificial" for cover in _covers_of_word(word)}
    if others - {"bare"}:
        found = others
    for cover, weak in _WEAK_WORDS.items():
        if not found and any(re.match(weak, word) for word in words):
            return [cover]
    covers = [cover for cover in get_args(LandCover) if cover in found]
    if "built" in covers and _main_noun_is_built(words):
        covers.sort(key=lambda cover: cover != "built")
    return covers


def _words(name: str) -> list[str]:
    """Split a name into lower-case words. A run of Chinese characters is one word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[\u4e00-\u9fff]+|[^\W\d_\u4e00-\u9fff]+", spaced.casefold())


def _affirmed(words: list[str]) -> Iterator[str]:
    """Yield the words that are not negated, as they are in "not yet built" and "ice-free"."""
    padded = ["", *(word for word in words if word != "yet"), ""]
    for before, word, after in zip(padded, padded[1:], padded[2:], strict=False):
        if before not in _NEGATIONS and after != "free" and not word.endswith(("less", "free")):
            yield word


def _covers_of_word(word: str) -> list[LandCover]:
    if "\u4e00" <= word[0] <= "\u9fff":
        affirmed = re.split("[非未无]", word)[0]
        terms = "|".join(sorted(_CHINESE_TERMS, key=len, reverse=True))
        return [_CHINESE_TERMS[term] for term in re.findall(terms, affirmed)]
    word = re.sub(_FALSE_FRIENDS, " ", word)
    covers = []
    for cover, start in _WORD_STARTS.items():
        part = re.search(_WORD_PARTS[cover], word)
        negated = part and re.fullmatch(_NEGATING_PREFIXES, word[: part.start()])
        if re.match(start, word) or (part and not negated):
            covers.append(cover)
    return covers


def _main_noun_is_built(words: list[str]) -> bool:
    """Return whether the last known word is built: "forest settlement", but not "urban forest".

    Words after "with", "near" or "in" do not count. A list joined by "and" has no main noun.
    """
    covers: list[LandCover] = []
    for word in words:
        if word in ("with", "near", "in"):
            break
        if word == "and":
            return False
        covers += _covers_of_word(word)
    return covers[-1:] == ["built"]
