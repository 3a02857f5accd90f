"""Pictures: maps of any size, reduced to what a page can show.

A picture is a compressed array with a number for each pixel. That is an index into a legend, or the
part of a zone. It has no colours, so the page can both paint it and say what a cell holds.
"""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from landlang.outcomes.ensemble import NO_VOTES
from landlang.raster.tiled import OUTSIDE, Array, Shape, Tile, TiledRaster
from landlang.report.legends import AGREEMENT_STEPS, PRIORITY_STEPS
from landlang.tasks.context import Context

LONGEST_SIDE = 1600
PICTURE = "picture"  # its file, in the entry of a task that draws only one
LAST = "last"


def stride(shape: Shape, longest: int = LONGEST_SIDE) -> int:
    """Return the smallest sampling stride that keeps each side within `longest` pixels."""
    return -(-max(shape) // longest)


def sampled_shape(shape: Shape, spacing: int) -> Shape:
    return -(-shape[0] // spacing), -(-shape[1] // spacing)


def sample(raster: TiledRaster, context: Context, longest: int = LONGEST_SIDE) -> Array:
    """Return every nth cell of every nth row, where n is the raster's `stride`."""
    spacing = stride(raster.shape, longest)
    out = np.full(sampled_shape(raster.shape, spacing), raster.fill, raster.dtype)

    def pick(tile: Tile) -> None:
        kept = raster.get(tile)[-tile.row % spacing :: spacing, -tile.col % spacing :: spacing]
        row, col = -(-tile.row // spacing), -(-tile.col // spacing)
        out[row : row + kept.shape[0], col : col + kept.shape[1]] = kept

    context.each(pick, raster.tiles())
    return out


def pack(values: Array) -> bytes:
    """Return the bytes of a picture. A pixel takes one byte, or two if its numbers need them."""
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    pixels = values.astype("u1" if values.max() <= OUTSIDE else "<u2")
    return packer.compress(pixels.tobytes()) + packer.flush()


def unpack(picture: bytes, shape: Shape) -> Array:
    data = zlib.decompress(picture)
    return np.frombuffer(data, f"<u{len(data) // (shape[0] * shape[1])}").reshape(shape)


def save(path: Path, values: Array) -> None:
    path.write_bytes(pack(values))


def save_map(context: Context, raster: TiledRaster) -> None:
    """Write the task's one picture."""
    save(context.output.path(PICTURE), sample(raster, context))


def save_changes(folder: Path, maps: Mapping[int, TiledRaster], context: Context) -> None:
    """Write a picture for each year after the first, and LAST for the whole last map.

    A year's picture has only the cells that changed in that step, which keeps it small.
    """
    first, *later = sorted(maps)
    before = sample(maps[first], context)
    for year in later:
        after = sample(maps[year], context)
        save(folder / str(year), after | (after == before) * np.uint8(OUTSIDE))
        before = after
    save(folder / LAST, before)


def save_errors(path: Path, maps: Sequence[TiledRaster], context: Context) -> None:
    """Draw the hits, misses and false alarms, from the start, observed and simulated maps."""
    start, observed, simulated = (sample(raster, context) for raster in maps)
    changed, predicted = observed != start, simulated != start
    cases = [np.maximum(start, observed) == OUTSIDE, changed & (observed == simulated)]
    cases += [changed & predicted, changed, predicted]
    save(path, np.select(cases, [OUTSIDE, 1, 2, 3, 4], 0))


def save_agreement(path: Path, votes: TiledRaster, runs: int, context: Context) -> None:
    """Draw how far the runs agree. `votes` counts the runs that give the commonest class."""
    top_votes = sample(votes, context)
    levels = len(AGREEMENT_STEPS) - np.digitize(top_votes / runs, AGREEMENT_STEPS)
    save(path, np.where(top_votes == NO_VOTES, OUTSIDE, levels))


def save_priority(path: Path, losses: TiledRaster, context: Context) -> tuple[float, list[float]]:
    """Draw the land by its rank in expected loss.

    Return the share of the land that holds half of it, and the least loss in each step.
    """
    shown = sample(losses, context)
    ranked = np.sort(shown[~np.isnan(shown)])[::-1]
    sums = ranked.cumsum(dtype=float)
    if not ranked.any():
        save(path, np.where(np.isnan(shown), OUTSIDE, len(PRIORITY_STEPS)))
        return 0.0, []
    counts = np.searchsorted(sums, np.multiply(PRIORITY_STEPS, sums[-1]))
    ranks = (shown[..., None] < ranked[counts]).sum(axis=-1)
    save(path, np.where(np.isnan(shown), OUTSIDE, ranks))
    return float((counts[1] + 1) / ranked.size), ranked[counts].tolist()
