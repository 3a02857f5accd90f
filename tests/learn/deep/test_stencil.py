import itertools

import pytest

pytest.importorskip("torch_geometric")

import torch
from torch import nn
from torch_geometric.nn import GATConv

from landlang.learn.deep import stencil
from landlang.learn.deep.gat import EdgeAttention, GraphAttention
from landlang.learn.deep.temporal import EncoderLayer


def close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)


def gradients(out, inputs):
    direction = torch.randn(out.shape, generator=torch.Generator().manual_seed(1))
    return torch.autograd.grad((out * direction).sum(), inputs)


def padded(tensor, order):
    return nn.functional.pad(tensor, [0, 0, *[order] * 4])


@pytest.mark.parametrize("path", [GraphAttention, EdgeAttention])
@pytest.mark.parametrize(("order", "heads", "holes"), [(2, 4, 0.3), (1, 1, 0.0), (3, 2, 0.85)])
def test_outputs_and_gradients_are_those_of_gatconv_at_borders_and_holes(path, order, heads, holes):
    torch.manual_seed(order)
    valid = torch.rand(7, 9, 2) >= holes
    x = torch.randn(5, *valid.shape, requires_grad=True)
    cells = valid.nonzero().tolist()
    edges = [
        (i, j)
        for (i, a), (j, b) in itertools.permutations(enumerate(cells), 2)
        if a[2] == b[2] and max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= order
    ]
    ours, theirs = path(5, 8, heads, order), GATConv(5, 8 // heads, heads, residual=True)
    theirs.lin.weight, theirs.res.weight, theirs.bias = (
        ours.weight,
        ours.residual.weight,
        ours.residual.bias,
    )
    theirs.att_src.data, theirs.att_dst.data = ours.attention_weights.detach().clone().chunk(2)

    found = ours(padded(x, order), padded(valid, order))[:, valid].T
    expected = theirs(x[:, valid].T, torch.tensor(edges).T)

    close(found, expected)
    shared = [x, ours.weight, ours.residual.weight, ours.residual.bias]
    *common, source, target = gradients(expected, [*shared, theirs.att_src, theirs.att_dst])
    close(
        list(gradients(found, [*shared, ours.attention_weights])),
        [*common, torch.cat([source, target])],
    )


def test_the_slices_that_a_gpu_runs_agree_with_the_kernels():
    torch.manual_seed(0)
    values, source, target = (
        torch.randn(shape, requires_grad=True)
        for shape in ((2, 3, 9, 8, 2), (2, 9, 8, 2), (2, 5, 4, 2))
    )
    out = stencil.attend(values, source, target, torch.rand(9, 8, 2) > 0.7)
    _, senders, receivers, _ = out.grad_fn.saved_tensors
    direction = torch.randn_like(out)
    mean = (direction * out).sum(1, True)

    close(stencil.forward_by_slices(values, senders, receivers), out)
    close(
        stencil.backward_by_slices(values, senders, receivers, direction, mean),
        torch.autograd.grad(out, (values, source, target), direction),
    )


@pytest.mark.parametrize("score", [-1e4, 1e4])
def test_extreme_scores_still_give_a_mean(score):
    source, target = torch.full((1, 7, 7, 1), score), torch.full((1, 1, 1, 1), score)
    out = stencil.attend(torch.full((1, 1, 7, 7, 1), 3.0), source, target, torch.ones(7, 7, 1) > 0)
    assert out.item() == pytest.approx(3)


@pytest.mark.parametrize("outputs", [1, 4])
def test_the_encoder_layer_matches_torchs_transformer_layer(outputs):
    torch.manual_seed(0)
    ours = EncoderLayer(8, 2, 6)
    theirs = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, norm_first=True)
    parts = ours.query, ours.key, ours.value
    theirs.self_attn.in_proj_weight.data = torch.cat([part.weight.data for part in parts])
    theirs.self_attn.in_proj_bias.data = torch.cat([part.bias.data for part in parts])
    theirs.self_attn.out_proj.load_state_dict(ours.out.state_dict())
    theirs.linear1.load_state_dict(ours.feed[0].state_dict())
    theirs.linear2.load_state_dict(ours.feed[2].state_dict())
    x = torch.randn(8, 4, 11, requires_grad=True)
    missing = torch.rand(4, 11) < torch.tensor([[0.4], [0.4], [0.4], [0]])

    found = ours(x, missing, outputs)
    added = ours.position_bias[None, :, None, -4:].masked_fill(missing.T[:, None, None], -torch.inf)
    expected = theirs(x.permute(1, 2, 0), added.expand(-1, -1, 4, -1).flatten(0, 1)).permute(
        2, 0, 1
    )

    close(found, expected[:, -outputs:])
    close(gradients(found, x), gradients(expected[:, -outputs:], x))
