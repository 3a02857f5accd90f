"""The errors of the expected loss in squares of land, by which VT0007 compares models."""

import math

import numpy as np
from pydantic import BaseModel

from landlang.raster.tiled import Array

MAX_POINTS = 1000  # More would make the summary and the report large, and show nothing new.


class SquareScores(BaseModel):
    """The errors are in hectares over the whole period. They are None if there is no square."""

    squares: int
    observed: float  # in all the squares
    medae: float | None
    rmse: float | None
    r2: float | None  # the squared correlation; None if either loss is the same in all squares
    points: list[tuple[float, float]]  # observed and expected, for the scatter plot

    def beats(self, other: "SquareScores") -> bool:
        """Return whether the MedAE is lower. Rounding error must not break a tie."""
        if self.medae is None or other.medae is None:
            return False
        return self.medae < other.medae and not math.isclose(self.medae, other.medae, abs_tol=1e-9)


def square_scores(observed: Array, expected: Array) -> SquareScores:
    """Score the loss in each square.

    >>> scores = square_scores(np.array([0.0, 4.0, 8.0]), np.array([1.0, 6.0, 5.0]))
    >>> scores.medae, round(scores.rmse, 2), round(scores.r2, 2)
    (2.0, 2.16, 0.57)
    """
    errors, count = expected - observed, observed.size
    varies = count and all(np.ptp(each) > 1e-9 * each.max() for each in (observed, expected))
    # The points are spread evenly over the ranks of the observed loss, so both ends are shown.
    ranks = np.linspace(0, count - 1, min(count, MAX_POINTS)).round().astype(int)
    shown = np.argsort(observed, kind="stable")[ranks]
    return SquareScores(
        squares=count,
        observed=observed.sum(),
        medae=np.median(np.abs(errors)) if count else None,
        rmse=np.sqrt(np.mean(errors**2)) if count else None,
        r2=np.corrcoef(observed, expected)[0, 1] ** 2 if varies else None,
        points=np.column_stack([observed, expected])[shown].round(4).tolist(),
    )
