"""Time the prediction of boosted trees against scikit-learn, on the same trees and one thread.

    python benchmarks/trees.py

scikit-learn fits the trees, and they are rewritten as lists of splits. The features are synthetic
bytes.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from landlang.learn.estimators.trees import Tree, pack, sum_trees
from landlang.raster.tiled import Array

CELLS, COLUMNS, TREES = 200_000, 40, 100
TARGET = 20


def rewritten(model: HistGradientBoostingClassifier) -> dict[str, Array]:
    """Return the trees as lists of splits. scikit-learn offers them only in private attributes."""
    trees = [Tree(np.empty((0, 3), np.int32), model._baseline_prediction.ravel())]
    for (predictor,) in model._predictors:
        splits, values, waiting = [], {}, [(0, 0)]
        for index, leaf in waiting:
            node = predictor.nodes[index]
            if node["is_leaf"]:
                values[leaf] = node["value"]
            else:
                splits.append((leaf, node["feature_idx"], int(node["num_threshold"])))
                waiting += [(node["left"], leaf), (node["right"], len(splits))]
        ordered = [values[leaf] for leaf in sorted(values)]
        trees.append(Tree(np.array(splits, np.int32).reshape(-1, 3), np.array(ordered)))
    return pack(trees)


def nanoseconds(work: Callable[[], object]) -> float:
    """Return the CPU time for one cell, from the fastest of three runs."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times) / CELLS * 1e9


def compare(x: Array, positive: Array, leaves: int) -> bool:
    rows = np.ascontiguousarray(x.T, float)
    model = HistGradientBoostingClassifier(
        max_iter=TREES, max_leaf_nodes=leaves, early_stopping=False, random_state=0
    ).fit(rows[:20_000], positive[:20_000])
    packed = rewritten(model)
    error = np.abs(sum_trees(packed, x) - model.decision_function(rows)).max()
    theirs, ours = (
        nanoseconds(lambda: model.predict(rows)),
        nanoseconds(lambda: sum_trees(packed, x)),
    )
    print(
        f"{TREES} trees of {leaves} leaves: scikit-learn {theirs:.0f} ns a cell, landlang "
        f"{ours:.0f} ns, {theirs / ours:.0f} times faster; log odds differ by {error:.0e} at most"
    )
    return bool(theirs / ours >= TARGET and error < 1e-4)


def main() -> None:
    random = np.random.default_rng(0)
    x = random.integers(0, 255, (COLUMNS, CELLS), np.uint8)
    z = x[:8] / 64 - 2
    positive = z[0] * z[1] + np.sin(2 * z[2]) + z[3:].sum(axis=0) > random.logistic(size=CELLS)
    with threadpool_limits(1):
        met = [compare(x, positive, leaves) for leaves in (12, 31)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
