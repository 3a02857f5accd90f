"""What a network is shown, and what every branch of one has in common."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

# Windows begin at multiples of this on the grid, and their sides are multiples of it.
CORE = 8


@dataclass(frozen=True)
class NetworkInput:
    """Windows of equal size, each an inner rectangle with `halo` cells around it."""

    features: Tensor  # [feature, row, column, date, window], the latest date last
    valid: Tensor  # [row, column, date, window]
    ages: Tensor  # [date]: how long before the latest, from 0 to 1
    halo: int
    cells: Tensor  # those to answer for, numbered over the inner [row, column, window]
    source: Tensor  # their classes at the latest date
    dropout_rng: torch.Generator | None = None  # draws the dropout; None outside training
    channels: Tensor | slice = field(default_factory=lambda: slice(None))  # the features in use

    def to(self, device: torch.device) -> "NetworkInput":
        parts = vars(self).items()
        return NetworkInput(
            **{name: v.to(device) if isinstance(v, Tensor) else v for name, v in parts}
        )  # type: ignore[arg-type]

    def crop(self, halo: int, dates: int) -> tuple[Tensor, Tensor]:
        """The features and their validity, with a narrower halo and only the latest dates."""
        cut = self.halo - halo
        rows, cols = (slice(cut, size - cut) for size in self.valid.shape[:2])
        place = rows, cols, slice(-dates, None)
        return self.features[:, *place][self.channels], self.valid[place]

    def valid_dates(self, dates: int) -> Tensor:
        """[date, cell]."""
        inner = (slice(self.halo, size - self.halo) for size in self.valid.shape[:2])
        return self.pick(self.valid[None, *inner, -dates:])[0]

    def pick(self, inner: Tensor) -> Tensor:
        """From [feature, row, column, date, window] over the inner cells, [feature, date, cell]."""
        features, _, _, dates, windows = inner.shape
        first = self.cells // windows * (dates * windows) + self.cells % windows
        positions = first + windows * torch.arange(dates, device=first.device)[:, None]
        picked = inner.flatten(1).gather(1, positions.flatten().expand(features, -1))
        return picked.view(features, dates, -1)

    def cell_features(self, dates: int) -> Tensor:
        """The cells' own features, [feature, date, cell]."""
        return self.pick(self.crop(0, dates)[0])


class Branch(nn.Module):
    """`forward(view)` gives `width` features for each cell, as [feature, date, cell].

    It reads `halo` cells around a cell, on up to `dates` dates.
    """

    width: int
    halo = 0
    dates = 1
