"""The CNN-Transformer of GCTP.

Each cell attends to the square that is centred on it. The tokens that it attends to lie on a
lattice: every fourth row and column of the grid. Attention falls to zero at the edge of the square,
so the result has no seams.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from landlang.learn.deep.network_input import CORE, Branch, NetworkInput
from landlang.study.options.deep import CnnTransformer

LATTICE = 4
OFFSET = LATTICE // 2


class CnnBranch(Branch):
    """Convolutions followed by one layer of attention.

    The last `context` features already describe wide neighbourhoods, so they skip the convolutions.
    """

    distance_bias: Tensor

    def __init__(self, options: CnnTransformer, features: int, context: int) -> None:
        super().__init__()
        self.width, self.heads, self.dropout = options.channels[-1], options.heads, options.dropout
        self.radius, self.local = options.window // 2, features - context
        self.halo = self.radius + len(options.channels)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(fan_in, fan_out, 3)
            for fan_in, fan_out in zip((self.local, *options.channels), options.channels)  # noqa: B905
        )
        self.bypass = nn.Linear(features, self.width)
        self.query, self.out = nn.Linear(self.width, self.width), nn.Linear(self.width, self.width)
        self.key_value = nn.Linear(self.width, 2 * self.width)
        self.feed = nn.Sequential(
            nn.Linear(self.width, self.width), nn.ReLU(), nn.Linear(self.width, self.width)
        )
        self.register_buffer(
            "distance_bias", _distance_bias(self.radius, self.heads), persistent=False
        )

    def forward(self, inputs: NetworkInput) -> Tensor:
        features = inputs.crop(self.halo, 1)[0][:, :, :, 0].permute(3, 1, 2, 0)
        cells, tokens = self._encode(features)
        windows, rows, cols, _ = cells.shape
        chosen = inputs.cells % windows * (rows * cols) + inputs.cells // windows
        attended = self._attend(cells, tokens).flatten(0, 2)[chosen]
        x = cells.flatten(0, 2)[chosen] + self._dropout(self.out(attended), inputs)
        x = x + self._dropout(self.feed(self._normalise(x)), inputs)
        return self._dropout(self._normalise(x), inputs).T[:, None]

    def _encode(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the core cells and the lattice tokens, each as [window, row, column, feature]."""
        near, middle = slice(self.radius, -self.radius), slice(self.halo, -self.halo)
        depth = len(self.convolutions)
        lattice = slice(depth + OFFSET, -depth, LATTICE)
        cells = self._convolve(features[:, near, near], 1)
        tokens = self._convolve(features[:, OFFSET:, OFFSET:], LATTICE)
        return (
            (cells + self.bypass(features[:, middle, middle])).relu(),
            (tokens + self.bypass(features[:, lattice, lattice])).relu(),
        )

    def _convolve(self, features: Tensor, stride: int) -> Tensor:
        x = features[..., : self.local].contiguous().permute(0, 3, 1, 2)
        *early, last = self.convolutions
        for convolution in early:
            x = convolution(x).relu_()
        return functional.conv2d(x, last.weight, last.bias, stride).permute(0, 2, 3, 1)  # type: ignore[arg-type]

    def _attend(self, cells: Tensor, tokens: Tensor) -> Tensor:
        """Return the attention output for each cell.

        The cells of a CORE x CORE square use the same tokens, so they are computed as one batch.
        """
        windows, rows, cols, _ = cells.shape
        down, across = rows // CORE, cols // CORE
        query = self.query(self._normalise(cells))
        query = query.view(windows, down, CORE, across, CORE, self.heads, -1).transpose(2, 3)
        query = query.flatten(3, 4).flatten(0, 2).transpose(1, 2)
        side, step = (CORE + 2 * self.radius) // LATTICE, CORE // LATTICE
        pairs = self.key_value(self._normalise(tokens))
        if down * across > 1:
            pairs = pairs.unfold(1, side, step).unfold(2, side, step).movedim(3, 5)
        key, value = pairs.reshape(len(query), side**2, 2, self.heads, -1).permute(2, 0, 3, 1, 4)
        # The backward pass of torch's fused attention is slow for such narrow heads.
        if torch.is_grad_enabled():
            scores = (query / query.shape[-1] ** 0.5) @ key.mT
            attended = (scores + self.distance_bias.to(scores.dtype)).softmax(-1) @ value
        else:
            attended = functional.scaled_dot_product_attention(
                query, key, value, self.distance_bias
            )
        attended = attended.transpose(1, 2).reshape(windows, down, across, CORE, CORE, -1)
        return attended.transpose(2, 3).reshape(cells.shape)

    def _normalise(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, (self.width,))

    def _dropout(self, x: Tensor, inputs: NetworkInput) -> Tensor:
        """Apply dropout with the batch's own generator, because threads would share torch's."""
        if inputs.dropout_rng is None or not self.dropout:
            return x
        kept = torch.rand(x.shape, generator=inputs.dropout_rng) >= self.dropout
        return x * kept.to(x.device) / (1 - self.dropout)


def _distance_bias(radius: int, heads: int) -> Tensor:
    """Return what is added to the attention scores, as [1, head, cell, token].

    The bias falls with distance, slowly for the first head and fastest for the last.
    """
    tokens = torch.arange(OFFSET - radius, CORE + radius, LATTICE)
    along = (1 - ((tokens - torch.arange(CORE)[:, None]) / radius) ** 2).clamp(min=0).log()
    both = (along[:, None, :, None] + along[None, :, None, :]).flatten(2).flatten(0, 1)
    return (torch.logspace(0, 4, heads, base=2)[:, None, None] * both)[None]
