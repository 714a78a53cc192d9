"""Trains the example's Llama under PyTorch's own estimator, and prints the seconds of each step."""

import time

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker
from train_llama import WORDS, make_model, train_step

with FakeTensorMode():
    model = make_model()
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    tracker = MemTracker()
    tracker.track_external(model, optimizer)
    with tracker:
        for _ in range(3):
            start = time.perf_counter()
            train_step(model, optimizer, torch.randint(WORDS, (2, 4096)))
            tracker.reset_mod_stats()
            print(time.perf_counter() - start)
