"""Connects a recorder to PyTorch, as soon as that is imported."""

from __future__ import annotations

import random
import sys
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from . import groups, host
from .hooks import fatal_on_error, hide_from_dynamo, wrap
from .recorder import Recorder
from .request import Request


def seed_everything() -> None:
    """A script that sets no seed would get other batches, and other figures, on each run."""
    random.seed(0)
    torch.default_generator.manual_seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
        # This is where default_rng() gets a seed.
        numpy.random.bit_generator.randbits = random.Random(0).getrandbits


def install(request: Request) -> None:
    recorder = Recorder(request)
    before, after = map(fatal_on_error, (recorder.before_backward, recorder.after_backward))
    on_update = fatal_on_error(recorder.on_update)

    def run_backward(real: Any, *args: Any, **more: Any) -> Any:
        before()
        try:
            return real(*args, **more)
        finally:
            after()

    def make_optimizer(real: Any, optimizer: Any, *args: Any, **more: Any) -> None:
        real(optimizer, *args, **more)
        recorder.roles.optimizers.add(optimizer)
        recorder.progress.has_optimizer = True
        recorder.progress.restart_calls()

    def after_step(optimizer: Any, *arguments: Any) -> None:
        # Dynamo traces this where the step is compiled, and must find nothing in it.
        if not torch.compiler.is_dynamo_compiling():
            on_update(optimizer)

    wrap(torch.autograd, "_engine_run_backward", run_backward)
    wrap(torch.optim.Optimizer, "__init__", make_optimizer)
    register_optimizer_step_post_hook(hide_from_dynamo(after_step))
    recorder.compiled.install()
    if request.target is not None:
        seed_everything()
        recorder.kernels.append(host.skip_large_weights())
        groups.install(recorder, request.target)
    torch.cuda._lazy_call(fatal_on_error(recorder.start))
