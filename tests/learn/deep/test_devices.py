"""The code for GPUs, run on a CPU that is made to act like one."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from landlang.learn.deep import device, joint, stencil
from landlang.learn.deep.compilation import compiled_on_cuda
from landlang.learn.deep.network import Network
from tests.learn.deep.lands import SMALL, irregular_land, scene_of, training_of, whole

SCENE = scene_of(*irregular_land((16, 24)))


def chances(name, context):
    """Fit a network, and predict with it on two workers."""
    fitted = joint.fit_network(SMALL[name], training_of(*irregular_land((16, 24))), context)
    predict = joint.network_predictor(SMALL[name], (), fitted, context)
    return list(context.map(lambda _: predict(SCENE, whole(SCENE)), range(2)))


@pytest.mark.parametrize(
    ("name", "cuda", "chosen"),
    [("auto", False, "cpu"), ("auto", True, "cuda"), ("mps", False, "mps")],
)
def test_mps_is_used_only_when_asked_for(name, cuda, chosen, monkeypatch):
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    found = device.choose_device(name)
    assert (found.type, device.is_serial(found)) == (chosen, chosen == "mps")


def test_tasks_at_once_use_mps_from_one_thread_and_within_its_limits(context, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    expected = [chances(name, context) for name in SMALL]
    threads, types = set(), set()

    def watch(owner, name):
        method = getattr(owner, name)

        def watched(self, *args, **kwargs):
            threads.add(threading.get_ident())
            types.add(getattr(self, "dtype", None))
            return method(self, *args, **kwargs)

        monkeypatch.setattr(owner, name, watched)

    for name in ("to", "cpu", "__deepcopy__"):
        watch(torch.Tensor, name)
    watch(Network, "forward")
    watch(torch.optim.AdamW, "step")
    monkeypatch.setattr(device, "SERIAL_DEVICES", ("cpu",))
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    for name in ("_has_foreach_support", "_device_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    with ThreadPoolExecutor(len(SMALL)) as tasks:
        found = list(tasks.map(lambda name: chances(name, context), SMALL))

    assert len(threads) == 1
    assert torch.float32 in types and torch.float64 not in types
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_networks_that_are_fitted_at_once_get_the_weights_of_their_seeds(context, monkeypatch):
    expected = chances("lstm", context)

    def slow_network(*args):
        time.sleep(0.3)  # The other thread seeds its network meanwhile, if it can.
        return Network(*args)

    monkeypatch.setattr(joint, "Network", slow_network)
    with ThreadPoolExecutor(2) as tasks:
        found = list(tasks.map(lambda name: chances(name, context), ["lstm"] * 2))
    np.testing.assert_array_equal(found, [expected] * 2)


@pytest.mark.parametrize("good_calls", [None, 0, 2], ids=["at once", "first call", "recompile"])
def test_a_failed_compiler_is_not_tried_again_and_changes_no_result(good_calls, monkeypatch):
    tries = []

    def compile_(function):
        def compiled(*tensors):
            tries.append(tensors)
            if len(tries) > (good_calls or 0):
                raise RuntimeError("Cannot find a working triton installation")
            return function(*tensors)

        return compiled() if good_calls is None else compiled

    monkeypatch.setattr(torch, "compile", compile_)
    double = compiled_on_cuda(lambda x: 2 * x)
    assert (double(torch.tensor(1)), tries) == (2, [])
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    assert [double(torch.tensor(n)) for n in range(5)] == [0, 2, 4, 6, 8]
    assert len(tries) == (good_calls or 0) + 1


def test_a_network_trains_the_same_when_the_compiler_fails(context, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    expected, tried = chances("gt_landsds", context), set()

    def compile_(function):
        def compiled(*tensors):
            tried.add(function.__name__)
            raise OSError("no C compiler")

        return compiled

    monkeypatch.setattr(torch, "compile", compile_)
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    for name in (names := {"forward_by_slices", "backward_by_slices"}):
        monkeypatch.setattr(stencil, name, compiled_on_cuda(getattr(stencil, name).__wrapped__))
    np.testing.assert_array_equal(chances("gt_landsds", context), expected)
    assert tried == names
