"""The input of a network, and the base class of its branches.

A window is a rectangle of cells. Its core is the inner part, for which chances are computed. Its
halo is the margin around the core, which is only read.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

# A core starts at a row and column that are multiples of this, and so are its sides.
CORE = 8


@dataclass(frozen=True)
class NetworkInput:
    """Windows of equal size, each with a halo of `halo` cells. A valid cell has a class."""

    features: Tensor  # [feature, row, column, date, window], the latest date last
    valid: Tensor  # [row, column, date, window]
    ages: Tensor  # [date]: the time before the latest date, from 0 to 1
    halo: int
    cells: Tensor  # those to predict, numbered over the core's [row, column, window]
    source: Tensor  # their classes at the latest date
    dropout_rng: torch.Generator | None = None  # None outside training
    channels: Tensor | slice = field(default_factory=lambda: slice(None))  # the features in use

    def to(self, device: torch.device) -> "NetworkInput":
        parts = vars(self).items()
        moved = {name: v.to(device) if isinstance(v, Tensor) else v for name, v in parts}
        return NetworkInput(**moved)  # type: ignore[arg-type]

    def crop(self, halo: int, dates: int) -> tuple[Tensor, Tensor]:
        """Return `features` and `valid` with a narrower halo and only the latest dates."""
        cut = self.halo - halo
        rows, cols = (slice(cut, size - cut) for size in self.valid.shape[:2])
        place = rows, cols, slice(-dates, None)
        return self.features[:, *place][self.channels], self.valid[place]

    def valid_dates(self, dates: int) -> Tensor:
        """Return whether each of `cells` is valid on the latest dates, as [date, cell]."""
        inner = (slice(self.halo, size - self.halo) for size in self.valid.shape[:2])
        return self.pick(self.valid[None, *inner, -dates:])[0]

    def pick(self, inner: Tensor) -> Tensor:
        """Take `cells` from [feature, row, column, date, window] over the cores.

        The result is [feature, date, cell].
        """
        features, _, _, dates, windows = inner.shape
        first = self.cells // windows * (dates * windows) + self.cells % windows
        positions = first + windows * torch.arange(dates, device=first.device)[:, None]
        picked = inner.flatten(1).gather(1, positions.flatten().expand(features, -1))
        return picked.view(features, dates, -1)

    def cell_features(self, dates: int) -> Tensor:
        """Return the features of `cells` on the latest dates, as [feature, date, cell]."""
        return self.pick(self.crop(0, dates)[0])


class Branch(nn.Module):
    """A module that computes `width` features for each cell, as [feature, date, cell].

    It reads up to `halo` cells around a cell, on up to `dates` dates.
    """

    width: int
    halo = 0
    dates = 1
