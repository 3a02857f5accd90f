"""Checking that this machine has the libraries and the device that a neural network needs."""

from importlib.util import find_spec

from landlang.diagnostics.codes.models import ModelCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.extras import install_extra
from landlang.learn.members import Member
from landlang.study.models import Model
from landlang.study.options.deep import DeepOptions


def require_libraries(model: Model, member: Member) -> None:
    """Raise an error at the first learner that lacks a library. No library is imported."""
    for learner in member.learners:
        options = learner.options
        for library in options.libraries() if isinstance(options, DeepOptions) else ():
            if find_spec(library) is None:
                message = f"`{options.name}` needs the library {library}, which is not installed"
                fix, related = install_extra("deep"), ((model.span, "the model"),)
                raise StudyError(
                    Diagnostic(ModelCode.NO_LIBRARY, message, learner.span, fix, related)
                )


def require_device(member: Member, device: str) -> None:
    """Raise an error if the member is a neural network, and its GPU is missing."""
    if member.deep and device in ("cuda", "mps"):
        from landlang.learn.deep.device import choose_device

        choose_device(device)
