"""k-means clustering of a sample of cells.

The number of clusters, k, is given or is chosen from the data. A prior, which is a table of
starting centroids, may also be given.
"""

import warnings
from typing import Any

import numpy as np

from landlang.raster.rng import stream
from landlang.raster.tiled import Array

# Callers cluster at most SAMPLE cells. The silhouette compares every pair, so it uses fewer.
SAMPLE = 20_000
SILHOUETTE_SAMPLE = 1500
CANDIDATES = range(2, 11)


def find_centroids(
    points: Array, k: int | None, prior: Array | None, seed: int
) -> tuple[Array, dict[str, Any]]:
    """Return the centroids of standardised `points` [cell, layer], and the scores of each k tried.

    With a prior, the centroids keep the order of its rows. Without one, they are sorted by the
    first layer. There are never more centroids than distinct points.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    distinct = len(np.unique(points, axis=0))
    wanted = [len(prior)] if prior is not None else [k] if k else CANDIDATES
    tried = sorted({min(count, distinct) for count in wanted})
    if tried[-1] < 2:
        return points.sum(axis=0, keepdims=True) / max(len(points), 1), _scores([], points, 1)
    state = int(stream(seed, "kmeans") >> np.uint64(32))
    if prior is None:
        models = [KMeans(count, n_init=3, random_state=state) for count in tried]
    else:
        models = [KMeans(tried[0], init=prior[: tried[0]], n_init=1)]
    # A sum that is split among threads would depend on the number of threads.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        scores = _scores([model.fit(points) for model in models], points, tried[0])
    if len(tried) > 1:
        scores["chosen"] = _choose(scores, float(points.var(axis=0).sum() * len(points)))
    centroids = models[tried.index(scores["chosen"])].cluster_centers_
    return centroids if prior is not None else centroids[np.lexsort(centroids.T[::-1])], scores


def nearest_centroid(layers: Array, centroids: Array) -> Array:
    """Return the index of the centroid that is nearest to each cell of `layers` [layer, ...]."""
    best = np.full(layers.shape[1:], np.inf, np.float32)
    nearest = np.zeros(best.shape, np.uint16)
    for index, centroid in enumerate(centroids.astype(np.float32)):
        distance = sum(
            (layer - centre) ** 2 for layer, centre in zip(layers, centroid, strict=True)
        )
        nearest[distance < best] = index
        np.minimum(best, distance, out=best)
    return nearest


def _scores(models: list[Any], points: Array, chosen: int) -> dict[str, Any]:
    from sklearn.metrics import calinski_harabasz_score, silhouette_score

    def score(measure: Any, labels: Array, stride: int) -> float:
        labels = labels[::stride]
        defined = 1 < len(np.unique(labels)) < len(labels)
        return float(measure(points[::stride], labels)) if defined else 0.0

    stride = len(points) // SILHOUETTE_SAMPLE + 1
    return {
        "k": [model.n_clusters for model in models],
        "inertia": [float(model.inertia_) for model in models],
        "silhouette": [score(silhouette_score, model.labels_, stride) for model in models],
        "calinski_harabasz": [score(calinski_harabasz_score, m.labels_, 1) for m in models],
        "chosen": chosen,
    }


def _choose(scores: dict[str, Any], total_inertia: float) -> int:
    """Return the median of three choices of k.

    They are the elbow of the inertia, the best silhouette and the best Calinski-Harabasz score. The
    elbow is the point furthest below the chord, the straight line between the curve's ends.
    """
    inertia = np.array(scores["inertia"])
    if inertia[-1] <= 1e-9 * inertia[0]:  # Each distinct point has a centroid of its own.
        return int(scores["k"][-1])
    # The chord starts at the inertia of one cluster, so that the elbow can be at k = 2.
    below_chord = np.linspace(total_inertia, inertia[-1], len(inertia) + 1)[1:] - inertia
    curves = below_chord, scores["silhouette"], scores["calinski_harabasz"]
    return int(scores["k"][sorted(np.argmax(curve) for curve in curves)[1]])
