"""The spatial branch of GT-LandSDS: graph attention (GAT) over the map of each date."""

import numpy as np
import torch
from torch import Tensor, nn

from landlang.learn.deep import stencil
from landlang.learn.deep.layers import Dense, project
from landlang.learn.deep.network_input import Branch, NetworkInput
from landlang.study.options.deep import Gat


class GraphAttention(nn.Module):
    """Computes `GATConv(..., residual=True)` on a grid, without a list of edges.

    The graph joins the valid cells that are at most `order` cells apart. The input is [feature,
    row, column, batch]. The output is `order` cells smaller on every side.
    """

    def __init__(self, features: int, width: int, heads: int, order: int) -> None:
        super().__init__()
        self.heads, self.order = heads, order
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, features)))
        self.attention_weights = nn.Parameter(0.3 * torch.randn(2, heads, width // heads))
        self.residual = Dense(features, width)

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        inner = np.s_[:, self.order : -self.order, self.order : -self.order]
        # The scores are linear in the input, so one small matrix product gives them.
        by_head = self.weight.unflatten(0, (self.heads, -1))
        scorers = (self.attention_weights[..., None] * by_head).sum(2).flatten(0, 1)
        source, target = project(scorers, x).chunk(2)
        values = project(self.weight, x).unflatten(0, (self.heads, -1))
        gathered = stencil.attend(values, source, target[inner], valid).flatten(0, 1)
        residual = self.residual(x[inner])
        return residual + gathered.to(residual.dtype)


class EdgeAttention(GraphAttention):
    """The reference layer. It has the same weights, and runs torch-geometric on a list of edges."""

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        from torch_geometric.nn import GATConv

        width, features = self.weight.shape
        with torch.device("meta"):
            layer = GATConv(features, width // self.heads, self.heads, residual=True)
        weights = {
            "lin.weight": self.weight,
            "att_src": self.attention_weights[:1],
            "att_dst": self.attention_weights[1:],
            "res.weight": self.residual.weight,
            "bias": self.residual.bias,
        }
        graph = x.flatten(1).T, grid_edges(valid, self.order)
        out = torch.func.functional_call(layer, weights, graph).T.view(width, *valid.shape)
        return out[:, self.order : -self.order, self.order : -self.order]


def grid_edges(valid: Tensor, order: int) -> Tensor:
    """Return [2, edge]: an edge from each valid cell to each valid inner cell within `order`.

    An inner cell is at least `order` cells from the border. It also has an edge from itself.
    """
    number = torch.arange(valid.numel(), device=valid.device).view(valid.shape)
    side = 2 * order + 1
    senders = number.unfold(0, side, 1).unfold(1, side, 1)
    receivers = number[order:-order, order:-order, :, None, None].expand_as(senders)
    edges = torch.stack([senders, receivers]).flatten(1)
    return edges[:, valid.flatten()[edges].all(0)]


class GatBranch(Branch):
    def __init__(self, options: Gat, features: int) -> None:
        super().__init__()
        self.width, self.order = options.width, options.order
        self.halo = options.layers * options.order
        layer = GraphAttention if options.stencil else EdgeAttention
        self.layers = nn.ModuleList(
            layer(fan_in, options.width, options.heads, options.order)
            for fan_in in [features] + [options.width] * (options.layers - 1)
        )

    def forward(self, inputs: NetworkInput) -> Tensor:
        features, valid = inputs.crop(self.halo, self.dates)
        x, batch, valid = features.flatten(3), valid.shape[2:], valid.flatten(2)
        for layer in self.layers:
            x = layer(x, valid).relu()
            valid = valid[self.order : -self.order, self.order : -self.order]
        return inputs.pick(x.unflatten(3, batch))
