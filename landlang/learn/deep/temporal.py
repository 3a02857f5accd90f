"""The branches that read a cell's history: the transformer of GT-LandSDS, and an LSTM."""

import math

import torch
from torch import Tensor, nn

from landlang.learn.deep.layers import Dense, cellwise_matmul, feed_forward, normalise
from landlang.learn.deep.network_input import Branch, NetworkInput
from landlang.study.options.deep import MAX_DATES, Lstm, Transformer

FREQUENCIES = 4
INITIAL_BIAS = 3.0


class EncoderLayer(nn.Module):
    """A pre-norm transformer layer over [feature, date, cell].

    It returns only the latest `outputs` dates.
    """

    def __init__(self, width: int, heads: int, dates: int) -> None:
        super().__init__()
        self.heads = heads
        # Each head starts with a bias towards one earlier date. If attention starts even, the order
        # of the dates is learned so slowly that training may stop first.
        preferred_age = 1 + torch.arange(heads)[:, None] % max(dates - 1, 1)
        self.position_bias = nn.Parameter(
            INITIAL_BIAS * (torch.arange(dates).flip(0) == preferred_age)
        )
        self.query, self.key, self.value, self.out = (Dense(width, width) for _ in range(4))
        self.feed = feed_forward(width, 2 * width)

    def forward(self, x: Tensor, missing: Tensor, outputs: int) -> Tensor:
        normal, split = normalise(x), (self.heads, -1)
        query = self.query(normal[:, -outputs:]).unflatten(0, split)
        key, value = self.key(normal).unflatten(0, split), self.value(normal).unflatten(0, split)
        scores = cellwise_matmul(key.transpose(1, 2), query) / math.sqrt(query.shape[1])
        scores = scores + self.position_bias[:, -x.shape[1] :, None, None]
        attention = scores.masked_fill(missing[:, None], -math.inf).softmax(1)
        x = x[:, -outputs:] + self.out(cellwise_matmul(value, attention).flatten(0, 1))
        return x + self.feed(normalise(x))


class TransformerBranch(Branch):
    def __init__(self, options: Transformer, features: int) -> None:
        super().__init__()
        self.width, self.dates = options.width, options.dates or MAX_DATES
        fits = options.over is not None and features == options.width
        self.embed = nn.Identity() if fits else Dense(features, options.width)
        # Time is a function of age and not a table of positions, because dates may be uneven.
        self.time = Dense(2 * FREQUENCIES, options.width)
        self.layers = nn.ModuleList(
            EncoderLayer(options.width, options.heads, self.dates) for _ in range(options.layers)
        )

    def forward(self, inputs: NetworkInput, history: Tensor | None = None) -> Tensor:
        x = self.embed(
            inputs.cell_features(self.dates) if history is None else history[:, -self.dates :]
        )
        missing = ~inputs.valid_dates(self.dates)
        # Every cell needs a date to attend to, even a cell that only pads the batch.
        missing[-1] = False
        x = x + self.time(time_encoding(inputs.ages[-self.dates :]))[..., None]
        for layer in self.layers:
            # Only the latest date's output is read, so the last layer computes no other.
            x = layer(x, missing, 1 if layer is self.layers[-1] else x.shape[1])
        return normalise(x)


def time_encoding(ages: Tensor) -> Tensor:
    """Return sines and cosines of the ages, as [2 * FREQUENCIES, date]."""
    angles = torch.arange(1, FREQUENCIES + 1, device=ages.device)[:, None] * ages * (math.pi / 2)
    return torch.cat([angles.sin(), angles.cos()])


class LstmBranch(Branch):
    def __init__(self, options: Lstm, features: int) -> None:
        super().__init__()
        self.width, self.dates = options.width, options.dates or MAX_DATES
        self.lstm = nn.LSTM(features + 1, options.width, options.layers)

    def forward(self, inputs: NetworkInput) -> Tensor:
        history = inputs.cell_features(self.dates)
        ages = inputs.ages[None, -self.dates :, None].expand(-1, -1, history.shape[2])
        with torch.autocast(history.device.type, enabled=False):
            states, _ = self.lstm(torch.cat([history.float(), ages]).permute(1, 2, 0))
        return states[-1:].permute(2, 0, 1)
