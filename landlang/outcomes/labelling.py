"""Patches of like cells, joined across tiles without the whole map in memory."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

NONE = -1


def patches(
    read: Callable[[Tile], tuple[Array, Sequence[Array]]], tiles: Sequence[Tile], context: Context
) -> Iterator[tuple[Array, Array]]:
    """Batches of (each patch's kind, its sums by [weight, patch]).

    `read` gives a tile's int32 kinds, NONE where there is no patch, and the weights to sum, each
    for the cells that have a kind, row by row. Cells of one kind join at sides and corners.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def label(tile: Tile) -> tuple[Array, Array, list[Array]]:
        kinds, weights = read(tile)
        labels, firsts = _label(kinds)
        members = labels[labels != NONE]
        sums = np.array([np.bincount(members, each, firsts.size) for each in weights], float)
        return kinds.ravel()[firsts], sums, [labels[0], labels[-1], labels[:, 0], labels[:, -1]]

    # Patches that reach their tile's rim wait here, and their numbers are drawn along the seams.
    rim_kinds, rim_sums, waiting = [], [], 0
    height, width = (max(t.row + t.height for t in tiles), max(t.col + t.width for t in tiles))
    seams: dict[tuple[str, int], Array] = {}
    for tile, (kinds, sums, sides) in zip(tiles, context.map(label, tiles), strict=True):
        on_rim = np.zeros(kinds.size + 1, bool)
        on_rim[np.concatenate(sides)] = True
        on_rim = on_rim[:-1]
        yield kinds[~on_rim], sums[:, ~on_rim]
        numbers = np.append(on_rim.cumsum() - 1 + waiting, NONE)
        rim_kinds.append(kinds[on_rim])
        rim_sums.append(sums[:, on_rim])
        waiting += int(on_rim.sum())
        rows, cols = tile.slices
        places = [
            (("row", rows.start), 1, cols, width),
            (("row", rows.stop), 0, cols, width),
            (("col", cols.start), 1, rows, height),
            (("col", cols.stop), 0, rows, height),
        ]
        for side, (seam, bank, stretch, length) in zip(sides, places, strict=True):
            if seam not in seams:
                seams[seam] = np.full((2, length), NONE, np.int32)
            seams[seam][bank, stretch] = numbers[side]

    kinds, links = np.concatenate(rim_kinds), []
    for a, b in seams.values():
        for near, far in ((a, b), (a[1:], b[:-1]), (a[:-1], b[1:])):
            pairs = np.array([near, far])[:, (near != NONE) & (far != NONE)]
            links.append(pairs[:, kinds[pairs[0]] == kinds[pairs[1]]])
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(waiting, waiting))
    count, joined = connected_components(graph, directed=False)
    whole = np.zeros(count, kinds.dtype)
    whole[joined] = kinds
    sums = np.concatenate(rim_sums, axis=1)
    yield whole, np.array([np.bincount(joined, each, count) for each in sums], float)


@kernel
def _label(kinds: Array) -> tuple[Array, Array]:
    """Each cell's patch, and each patch's first cell, by union-find."""
    height, width = kinds.shape
    parent = np.empty(height * width, np.int32)
    for r in range(height):
        for c in range(width):
            cell, kind = r * width + c, kinds[r, c]
            parent[cell] = cell
            if kind == NONE:
                continue
            if r and kinds[r - 1, c] == kind:  # It touches the other three, so they are joined.
                parent[cell] = parent[cell - width]
                continue
            if c and kinds[r, c - 1] == kind:
                parent[cell] = parent[cell - 1]
            elif r and c and kinds[r - 1, c - 1] == kind:
                parent[cell] = parent[cell - width - 1]
            if r and c + 1 < width and kinds[r - 1, c + 1] == kind:
                a, b = cell, cell - width + 1
                while parent[a] != a:
                    parent[a] = a = parent[parent[a]]
                while parent[b] != b:
                    parent[b] = b = parent[parent[b]]
                parent[max(a, b)] = min(a, b)
    labels, firsts, count = np.empty(height * width, np.int32), np.empty_like(parent), 0
    flat = kinds.ravel()
    for cell in range(height * width):
        if flat[cell] == NONE:
            labels[cell] = NONE
        elif parent[cell] == cell:
            labels[cell], firsts[count] = count, cell
            count += 1
        else:
            labels[cell] = labels[parent[cell]]
    return labels.reshape(height, width), firsts[:count]
