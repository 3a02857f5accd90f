"""Maps of any size as small palette images."""

import base64
import io
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from landlang.outcomes.ensemble import NO_VOTES
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.report.charts.plots import Key
from landlang.report.charts.svg import INK
from landlang.tasks.context import Context

LONGEST_SIDE = 1600
CLEAR = OUTSIDE
SAME = Key("the same class in both", "#e9ebee")
ERRORS = (
    Key("correctly unchanged", SAME.color),
    Key("hit: the right change", "#0072b2"),
    Key("wrong hit: changed, to another class", "#1c2430"),
    Key("miss: a change not simulated", "#e69f00"),
    Key("false alarm: a change that did not happen", "#cc79a7"),
)
AGREEMENT = (
    Key("every run agrees", SAME.color),
    Key("90 % or more", "#9ecae1"),
    Key("70 % or more", "#3182bd"),
    Key("under 70 %", "#08306b"),
)


def stride(shape: tuple[int, int]) -> int:
    return -(-max(shape) // LONGEST_SIDE)


def sample(plane: TiledRaster, context: Context) -> Array:
    """Every `stride`th cell of every `stride`th row."""
    step = stride(plane.shape)
    out = np.full([-(-side // step) for side in plane.shape], plane.fill, plane.dtype)

    def pick(tile: Tile) -> None:
        kept = plane.get(tile)[-tile.row % step :: step, -tile.col % step :: step]
        row, col = -(-tile.row // step), -(-tile.col // step)
        out[row : row + kept.shape[0], col : col + kept.shape[1]] = kept

    context.each(pick, plane.tiles())
    return out


def save(path: Path, indices: Array, colors: Sequence[str]) -> None:
    """`CLEAR` is transparent."""
    image = Image.fromarray(np.minimum(indices, np.uint8(len(colors))).astype(np.uint8))
    image.putpalette(b"".join(bytes.fromhex(color[1:7]) for color in [*colors, "#ffffff"]))
    image.save(path, transparency=len(colors), compress_type=zlib.Z_RLE)


def save_changes(
    folder: Path, maps: Mapping[int, TiledRaster], colors: Sequence[str], context: Context
) -> None:
    """`YEAR.png` has only what changed in that step, which is little; `end.png` is whole."""
    first, *later = sorted(maps)
    before = sample(maps[first], context)
    for year in later:
        after = sample(maps[year], context)
        save(folder / f"{year}.png", after | (after == before) * np.uint8(CLEAR), colors)
        before = after
    save(folder / "end.png", before, colors)


def save_difference(
    path: Path, own: TiledRaster, other: TiledRaster, colors: Sequence[str], context: Context
) -> None:
    shown = sample(own, context)
    shown[(shown == sample(other, context)) & (shown != OUTSIDE)] = len(colors)
    save(path, shown, [*colors, SAME.color])


def save_errors(path: Path, maps: Sequence[TiledRaster], context: Context) -> None:
    start, observed, simulated = (sample(plane, context) for plane in maps)
    changed, predicted = observed != start, simulated != start
    cases = [np.maximum(start, observed) == OUTSIDE, changed & (observed == simulated)]
    cases += [changed & predicted, changed, predicted]
    kinds = np.select(cases, np.array([CLEAR, 1, 2, 3, 4], np.uint8).tolist(), 0)
    save(path, kinds, [key.color for key in ERRORS])


def save_agreement(path: Path, votes: TiledRaster, runs: int, context: Context) -> None:
    most = sample(votes, context)
    cases = [most == NO_VOTES, most == runs, most / runs >= 0.9, most / runs >= 0.7]
    save(path, np.select(cases, [CLEAR, 0, 1, 2], 3), [key.color for key in AGREEMENT])


def save_outline(path: Path, zone: TiledRaster, context: Context) -> None:
    parts = sample(zone, context)
    # As thick on a large picture as on a small one, once both are fitted to the page.
    reach = -(-max(parts.shape) // 600)
    border = np.zeros(parts.shape, bool)
    border[reach:] |= parts[reach:] != parts[:-reach]
    border[:, reach:] |= parts[:, reach:] != parts[:, :-reach]
    save(path, ~border * np.uint8(CLEAR), [INK])


def address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def paste(png: bytes, box: Sequence[float], onto: Path, path: Path) -> None:
    """`box` is the left, top, width and height that the picture fills."""
    left, top, width, height = map(round, box)
    with Image.open(onto) as frame:
        page = frame.convert("RGB")
    picture = Image.open(io.BytesIO(png)).resize((width, height), Image.Resampling.NEAREST)
    picture = picture.convert("RGBA")
    page.paste(picture, (left, top), picture)
    page.save(path, compress_level=1)


def halved(png: bytes) -> bytes:
    image, out = Image.open(io.BytesIO(png)), io.BytesIO()
    size = (-(-image.width // 2), -(-image.height // 2))
    image.resize(size, Image.Resampling.NEAREST).save(out, "PNG")
    return out.getvalue()
