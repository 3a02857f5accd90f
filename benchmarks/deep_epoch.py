"""Time an epoch of GT-LandSDS against a plain implementation: `python benchmarks/deep_epoch.py`.

An epoch has the article's meaning: one Adam step on the loss of every cell. The map is synthetic
and has five dates. The plain implementation runs GATConv on a list of edges and torch's
TransformerEncoder, on the whole map at once. landlang sums its gradient over tiles with halos. Both
have the same sizes and inputs.
"""

import argparse
import statistics
import time

import torch
from torch import nn
from torch_geometric.nn import GATConv

from landlang.learn.deep.batches import Batch
from landlang.learn.deep.channels import InputEncoding
from landlang.learn.deep.device import choose_device, one_thread
from landlang.learn.deep.gat import grid_edges
from landlang.learn.deep.network import BranchSpec, Network
from landlang.learn.deep.network_input import NetworkInput
from landlang.learn.deep.training import losses, objective
from landlang.learn.features.driver_coding import DriverCoding
from landlang.study.options.deep import Agents, Gat, Transformer

CLASSES, DATES, DRIVERS, WIDTH, HEADS, ORDER = 4, 5, 12, 64, 4, 2
# These are the sides of the map and of a tile. 488 x 488 is close to the article's 237,237 cells.
# At that size the plain implementation needs tens of gigabytes.
SIDES = {"cpu": (96, 48), "gpu": (488, 244)}


class Plain(nn.Module):
    def __init__(self, spatial_inputs, agent_inputs):
        super().__init__()
        self.inputs = spatial_inputs, agent_inputs
        self.gat = nn.ModuleList(
            GATConv(features, WIDTH // HEADS, HEADS, residual=True, add_self_loops=False)
            for features in (len(spatial_inputs), WIDTH)
        )
        self.time = nn.Parameter(torch.zeros(DATES, 1, WIDTH))
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout=0, norm_first=True)
        self.transformer = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        widths = WIDTH, WIDTH, len(agent_inputs)
        self.heads = nn.ModuleList(nn.Linear(width, CLASSES) for width in widths)
        self.gate = nn.Linear(sum(widths), 3)

    def forward(self, features, edges):
        history = []
        for x in features[..., self.inputs[0]]:
            for layer in self.gat:
                x = layer(x, edges).relu()
            history.append(x)
        temporal = self.transformer(torch.stack(history) + self.time)[-1]
        states = history[-1], temporal, features[-1][:, self.inputs[1]]
        chances = [head(x).softmax(1) for head, x in zip(self.heads, states, strict=True)]
        weights = self.gate(torch.cat(states, 1)).softmax(1)
        return (torch.stack(chances, 2) * weights[:, None]).sum(2).log()


def our_network():
    names = [f"driver{number}" for number in range(DRIVERS)]
    codings = tuple(DriverCoding(name, (0.0,), (-1.0, 1.0)) for name in names)
    specs = [
        BranchSpec("spatial", Gat(context=False), names),
        BranchSpec("actors", Agents(context=False), names),
        BranchSpec("temporal", Transformer(over="spatial"), names),
    ]
    return Network(specs, InputEncoding(CLASSES, False, codings))


def plain_epoch(network, features, outcome):
    """Return a function that runs one epoch of the plain implementation."""
    side, device = len(outcome), outcome.device
    plain = Plain(*network.branch_channels[:2]).to(device)
    optimiser = torch.optim.Adam(plain.parameters(), 1e-3, weight_decay=5e-4)
    land = nn.functional.pad(torch.ones(side, side, dtype=torch.bool), [ORDER] * 4)
    node = land.flatten().cumsum(0) - 1
    edges = node[grid_edges(land[..., None], ORDER)].to(device)
    nodes = features.flatten(1, 2).permute(2, 1, 0).contiguous()

    def epoch():
        optimiser.zero_grad()
        nn.functional.nll_loss(plain(nodes, edges), outcome.flatten()).backward()
        optimiser.step()

    return epoch


def our_epoch(network, features, outcome, tile):
    side, halo, device = len(outcome), network.halo, outcome.device
    optimiser = torch.optim.AdamW(network.to(device).parameter_groups(), fused=True)
    border = [0, 0, *[halo] * 4]
    valid = nn.functional.pad(torch.ones_like(features[0], dtype=torch.bool), border)
    features = nn.functional.pad(features, border)
    ages, prior = torch.linspace(1, 0, DATES).to(device), features.new_zeros(CLASSES, CLASSES)

    def batch(row, col):
        wide = slice(row, row + tile + 2 * halo), slice(col, col + tile + 2 * halo), ..., None
        after = outcome[row : row + tile, col : col + tile].flatten()
        cells = torch.arange(len(after), device=device)
        inputs = NetworkInput(features[:, *wide], valid[wide], ages, halo, cells, after.flip(0))
        return Batch(inputs, prior, after, features.new_full(after.shape, 1 / side**2))

    def epoch():
        optimiser.zero_grad()
        for row in range(0, side, tile):
            for col in range(0, side, tile):
                objective(losses(network, batch(row, col))[0]).backward()
        optimiser.step()

    return epoch


def measure(epoch, device):
    """Return an epoch's seconds (CPU time on a CPU, wall time on a GPU) and peak bytes on CUDA."""

    def clock():
        if device.type == "cpu":
            return time.process_time()
        torch.accelerator.synchronize()
        return time.perf_counter()

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    began = clock()
    epoch()
    return clock() - began, torch.cuda.max_memory_allocated() if device.type == "cuda" else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--side", type=int, help="of the map, in cells")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    side, tile = SIDES["cpu" if device.type == "cpu" else "gpu"]
    side = arguments.side or side
    torch.manual_seed(0)
    network = our_network()
    features = torch.randn(len(network.bytes), side, side, DATES).to(device)
    outcome = torch.randint(CLASSES, (side, side)).to(device)
    print(f"{side**2:,} synthetic cells and {DATES} dates on {device}")
    epochs = our_epoch(network, features, outcome, tile), plain_epoch(network, features, outcome)
    with one_thread():
        # They take turns, so a busy machine slows both. The first turn is only a warm-up.
        turns = [[measure(e, device) for e in epochs] for _ in range(1 + arguments.repeats)][1:]
    medians = []
    for name, found in zip(("landlang", "plain GATConv"), zip(*turns, strict=True), strict=True):
        seconds, peaks = zip(*found, strict=True)
        medians.append(statistics.median(seconds))
        memory = f", {max(peaks) / 1e9:.1f} GB" if any(peaks) else ""
        print(f"{name}: {medians[-1]:.3f} s an epoch{memory}")

    print(f"landlang is {medians[1] / medians[0]:.1f} times as fast")


if __name__ == "__main__":
    main()
