"""A network with one branch for each learner. It learns a weight for each voter in each cell."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from landlang.learn.deep.channels import Channel, InputEncoding
from landlang.learn.deep.cnn import CnnBranch
from landlang.learn.deep.gat import GatBranch
from landlang.learn.deep.layers import Dense
from landlang.learn.deep.network_input import Branch, NetworkInput
from landlang.learn.deep.temporal import LstmBranch, TransformerBranch
from landlang.study.options.deep import (
    Agents,
    CnnTransformer,
    DeepOptions,
    Gat,
    Lstm,
    Transformer,
)


class BranchSpec(NamedTuple):
    """Describes the branch of one learner."""

    name: str
    options: DeepOptions
    drivers: Sequence[str]
    votes: bool = True  # if false, it only supplies the input of another branch

    @property
    def over(self) -> str | None:
        """The name of the branch whose output this branch reads, if there is one."""
        return self.options.over if isinstance(self.options, Transformer) else None

    def reads(self, channel: Channel) -> bool:
        """Return whether this branch takes the channel as an input."""
        options = self.options
        if self.over is not None:
            return False
        if channel.kind in ("class", "context"):
            return channel.kind == "class" or options.context
        if channel.kind == "zone":
            return channel.owner == self.name
        if not isinstance(options, Agents):
            return channel.owner in self.drivers and channel.kind != "nearness"
        residents = options.resident if options.traffic or options.resident else self.drivers
        if channel.owner in residents:
            return channel.kind != "rank"
        return channel.owner in options.traffic and channel.kind not in ("rank", "level")


class AgentBranch(Branch):
    """Passes its inputs on unchanged. The weights of its head are the agents' preferences."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.width = features

    def forward(self, inputs: NetworkInput) -> Tensor:
        return inputs.cell_features(1)


class NetworkOutput(NamedTuple):
    chances: Tensor  # [voter, class, cell], as logarithms
    weights: Tensor  # [voter, cell], as logarithms

    def fused(self) -> Tensor:
        """Return the logarithm of the weighted mean of the voters' chances, as [class, cell]."""
        return (self.chances + self.weights[:, None]).logsumexp(0)


class Network(nn.Module):
    """The branches, a linear head for each voter, and a gate that gives the voters' weights.

    A head gives two scores for each class. Attraction always counts, and persistence counts only
    for the cell's present class. The scores are added to the logarithm of a transition matrix, so
    the network learns where change happens and not how much there is.
    """

    def __init__(self, specs: Sequence[BranchSpec], encoding: InputEncoding) -> None:
        super().__init__()
        # A transformer runs after the branch that it reads.
        self.specs = sorted(specs, key=lambda spec: spec.over is not None)
        self.voters = [spec.name for spec in self.specs if spec.votes]
        used = [c for c in encoding.channels() if any(spec.reads(c) for spec in specs)]
        used.sort(key=lambda channel: channel.kind == "context")
        self.bytes = [channel.byte for channel in used]
        self.tables = np.array([channel.table for channel in used], np.float32)
        self.branch_channels = [
            [place for place, channel in enumerate(used) if spec.reads(channel)]
            for spec in self.specs
        ]
        branches: dict[str, Branch] = {}
        for spec, channels in zip(self.specs, self.branch_channels, strict=True):
            branches[spec.name] = _branch(spec, [used[place] for place in channels], branches)
        self.branches = nn.ModuleList(branches.values())
        widths = [branches[name].width for name in self.voters]
        self.heads = nn.ModuleList(_zero_layer(width, 2 * encoding.classes) for width in widths)
        self.gate = _zero_layer(sum(widths), len(widths)) if len(widths) > 1 else None
        self.halo = max(branch.halo for branch in branches.values())
        self.dates = max(branch.dates for branch in branches.values())

    def forward(
        self, inputs: NetworkInput, prior: Tensor, suppress: Collection[str] = ()
    ) -> NetworkOutput:
        """Run the network. `prior` is the logarithm of the transition matrix [source, outcome]."""
        states: dict[str, Tensor] = {}
        branches = zip(self.specs, self.branches, self.branch_channels, strict=True)
        for spec, branch, channels in branches:
            if spec.over is not None:
                states[spec.name] = branch(inputs, states[spec.over])
            elif len(channels) == len(self.bytes):
                states[spec.name] = branch(inputs)
            else:
                subset = replace(inputs, channels=inputs.cells.new_tensor(channels))
                states[spec.name] = branch(subset)
        latest = [states[name][:, -1].float() for name in self.voters]
        with torch.autocast(prior.device.type, enabled=False):
            return NetworkOutput(
                self._chances(latest, inputs.source, prior), self._weights(latest, suppress)
            )

    def _chances(self, latest: list[Tensor], source: Tensor, prior: Tensor) -> Tensor:
        scores = torch.stack([head(x) for head, x in zip(self.heads, latest, strict=True)])
        attraction, persistence = scores.chunk(2, 1)
        stays = source == torch.arange(len(prior), device=source.device)[:, None]
        return (attraction + persistence * stays + prior[source].T).log_softmax(1)

    def _weights(self, latest: list[Tensor], suppress: Collection[str]) -> Tensor:
        if self.gate is None:
            return torch.zeros_like(latest[0][:1])
        penalty = latest[0].new_tensor([-math.inf if n in suppress else 0 for n in self.voters])
        return (self.gate(torch.cat(latest)) + penalty[:, None]).log_softmax(0)

    def parameter_groups(self) -> list[dict[str, object]]:
        """Return the parameters in groups, each with its own settings for the optimiser."""
        heads = dict(zip(self.voters, self.heads, strict=True))
        owned: list[tuple[nn.Module | None, DeepOptions]] = []
        for spec, branch in zip(self.specs, self.branches, strict=True):
            owned += [(branch, spec.options), (heads.get(spec.name), spec.options)]
        owned.append((self.gate, min((o for _, o in owned), key=lambda o: o.learning_rate)))
        return [
            {"params": parameters, "lr": o.learning_rate, "weight_decay": o.weight_decay}
            for module, o in owned
            if module is not None and (parameters := list(module.parameters()))
        ]


def _branch(spec: BranchSpec, channels: list[Channel], earlier: dict[str, Branch]) -> Branch:
    match options := spec.options:
        case Gat():
            return GatBranch(options, len(channels))
        case Transformer(over=str(name)):
            temporal = TransformerBranch(options, earlier[name].width)
            earlier[name].dates = max(earlier[name].dates, temporal.dates)
            return temporal
        case Transformer():
            return TransformerBranch(options, len(channels))
        case Lstm():
            return LstmBranch(options, len(channels))
        case CnnTransformer():
            return CnnBranch(options, len(channels), sum(c.kind == "context" for c in channels))
    return AgentBranch(len(channels))


def _zero_layer(inputs: int, outputs: int) -> Dense:
    """Return a layer that starts at zero, so an untrained network gives the transition matrix."""
    layer = Dense(inputs, outputs)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
