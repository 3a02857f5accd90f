"""Connected-component labelling of a map that is too large to hold in memory.

A patch is a set of cells that have the same value and touch at sides or corners. Each tile is
labelled by itself. Patches that reach a seam, the line between two tiles, are joined afterwards.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

NO_PATCH = -1


def sum_by_patch(
    read: Callable[[Tile], tuple[Array, Sequence[Array]]], tiles: Sequence[Tile], context: Context
) -> Iterator[tuple[Array, Array]]:
    """Yield the patches in batches, each as (values by patch, sums by [weight, patch]).

    `read` returns two things for a tile. The first is its int32 values, with NO_PATCH for a cell
    that belongs to no patch. The second is the weights to sum over each patch. A weight is an array
    with one entry for each cell that belongs to a patch, row by row.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def label(tile: Tile) -> tuple[Array, Array, list[Array]]:
        """Return each patch's value and sums, and the labels along the tile's four sides."""
        values, weights = read(tile)
        labels, firsts = label_patches(values)
        members = labels[labels != NO_PATCH]
        sums = np.array([np.bincount(members, each, firsts.size) for each in weights], float)
        return values.ravel()[firsts], sums, [labels[0], labels[-1], labels[:, 0], labels[:, -1]]

    # A patch on the border of its tile may continue in the next tile, so it waits until the end.
    # Each seam records the numbers of the waiting patches on its two sides.
    border_values, border_sums, waiting = [], [], 0
    height, width = (max(t.row + t.height for t in tiles), max(t.col + t.width for t in tiles))
    seams: dict[tuple[str, int], Array] = {}
    for tile, (values, sums, sides) in zip(tiles, context.map(label, tiles), strict=True):
        on_border = np.zeros(values.size + 1, bool)
        on_border[np.concatenate(sides)] = True
        on_border = on_border[:-1]
        yield values[~on_border], sums[:, ~on_border]
        numbers = np.append(on_border.cumsum() - 1 + waiting, NO_PATCH)
        border_values.append(values[on_border])
        border_sums.append(sums[:, on_border])
        waiting += int(on_border.sum())
        rows, cols = tile.slices
        places = [
            (("row", rows.start), 1, cols, width),
            (("row", rows.stop), 0, cols, width),
            (("col", cols.start), 1, rows, height),
            (("col", cols.stop), 0, rows, height),
        ]
        for side, (seam, seam_side, span, length) in zip(sides, places, strict=True):
            if seam not in seams:
                seams[seam] = np.full((2, length), NO_PATCH, np.int32)
            seams[seam][seam_side, span] = numbers[side]

    # Link waiting patches of the same value that face each other, straight or diagonally.
    values, links = np.concatenate(border_values), []
    for a, b in seams.values():
        for near, far in ((a, b), (a[1:], b[:-1]), (a[:-1], b[1:])):
            pairs = np.array([near, far])[:, (near != NO_PATCH) & (far != NO_PATCH)]
            links.append(pairs[:, values[pairs[0]] == values[pairs[1]]])
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(waiting, waiting))
    count, joined = connected_components(graph, directed=False)
    joined_values = np.zeros(count, values.dtype)
    joined_values[joined] = values
    sums = np.concatenate(border_sums, axis=1)
    yield joined_values, np.array([np.bincount(joined, each, count) for each in sums], float)


@kernel
def label_patches(values: Array) -> tuple[Array, Array]:
    """Return the patch number of each cell, and the first cell of each patch.

    The method is union-find: each cell points to an earlier cell of its patch, or to itself.
    """
    height, width = values.shape
    parent = np.empty(height * width, np.int32)
    for r in range(height):
        for c in range(width):
            cell, value = r * width + c, values[r, c]
            parent[cell] = cell
            if value == NO_PATCH:
                continue
            # The cell above touches the other three earlier neighbours, so any of them with this
            # value is in its patch already.
            if r and values[r - 1, c] == value:
                parent[cell] = parent[cell - width]
                continue
            if c and values[r, c - 1] == value:
                parent[cell] = parent[cell - 1]
            elif r and c and values[r - 1, c - 1] == value:
                parent[cell] = parent[cell - width - 1]
            if r and c + 1 < width and values[r - 1, c + 1] == value:
                a, b = cell, cell - width + 1
                while parent[a] != a:
                    parent[a] = a = parent[parent[a]]
                while parent[b] != b:
                    parent[b] = b = parent[parent[b]]
                parent[max(a, b)] = min(a, b)
    labels, firsts, count = np.empty(height * width, np.int32), np.empty_like(parent), 0
    flat = values.ravel()
    for cell in range(height * width):
        if flat[cell] == NO_PATCH:
            labels[cell] = NO_PATCH
        elif parent[cell] == cell:
            labels[cell], firsts[count] = count, cell
            count += 1
        else:
            labels[cell] = labels[parent[cell]]
    return labels.reshape(height, width), firsts[:count]
