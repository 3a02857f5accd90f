"""The choice of torch's device, and the threads and the precision with which it is used."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import torch

from landlang.diagnostics.codes.devices import DeviceCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span

Returned = TypeVar("Returned")

# torch's MPS backend has one stream of commands, and threads that share it can crash the process.
SERIAL_DEVICES = ("mps",)
_serial_thread = ThreadPoolExecutor(1)


def choose_device(name: str) -> torch.device:
    """Return the named device. `auto` means cuda if it is there, and otherwise cpu, never mps."""
    present = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.mps.is_available()}
    usable = [device for device in present if present[device]]
    if name not in ("auto", *usable):
        message = f"torch finds no `{name}` device on this machine"
        fix = f"leave out --device, or give it {' or '.join(usable)}"
        raise StudyError(
            Diagnostic(DeviceCode.NO_SUCH_DEVICE, message, Span(Path("--device")), fix)
        )
    return torch.device(usable[0] if name == "auto" else name)


def is_serial(device: torch.device) -> bool:
    """Return whether only one thread may use the device."""
    return device.type in SERIAL_DEVICES


def on_device(device: torch.device, function: Callable[..., Returned], *args: object) -> Returned:
    """Call a function that uses the device. Every task hands a serial device's work to one thread.

    The function must not call `on_device` itself, or that thread would wait for itself.
    """
    if is_serial(device):
        return _serial_thread.submit(function, *args).result()
    return function(*args)


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Limit torch to one thread, because its sums depend on the number of threads.

    The run's own workers still use several cores, since each takes a fixed batch.
    """
    threads = torch.get_num_threads()
    if threads > 1:
        torch.set_num_threads(1)
    # Weight decay makes unused weights denormal, and some processors are very slow on those.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        if threads > 1 and threading.current_thread() is threading.main_thread():
            torch.set_num_threads(threads)


def training_precision(device: torch.device) -> torch.autocast:
    """Return a context that multiplies in bfloat16 if the hardware supports it.

    Weights and predictions stay float32.
    """
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, native, cache_enabled=False)
