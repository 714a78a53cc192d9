"""Small PyTorch models under torch.compile, each with some regressions that can be planted.

    torch_programs.py MODEL infer|train [wide|break|recompile] [measure]

`model_and_input` has the models. "measure" prints the profiler's peak, less the inputs.
"""

import json
import sys

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

WORDS = set(sys.argv[1:])


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(128)
        self.up = nn.Linear(128, width)
        self.down = nn.Linear(width, 128)

    def forward(self, x):
        wide = self.up(self.norm(x))
        return x + self.down(nn.functional.gelu(wide))


class Mlp(nn.Module):
    def __init__(self):
        super().__init__()
        widths = [512, 2048 if "wide" in WORDS else 512, 512]
        self.layers = nn.ModuleList(Block(width) for width in widths)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
            if "break" in WORDS:
                print("one more layer")
        return x.square().mean()


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv2d(before, after, 3, padding=1),
                    nn.BatchNorm2d(after),
                    nn.ReLU(),
                    nn.MaxPool2d(2),
                )
                for before, after in [(3, 16), (16, 32)]
            )
        )
        self.head = nn.Linear(32 * 8 * 8, 10)

    def forward(self, x):
        return self.head(self.blocks(x).flatten(1)).square().mean()


class Transformer(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(128, 4, 256, dropout, batch_first=True) for _ in range(2)
        )

    def forward(self, x):
        for layer in self.layers:
            x = checkpoint(layer, x, use_reentrant=False) if "checkpointed" in WORDS else layer(x)
        return x.square().mean()


class EndsInConvolution(nn.Module):
    """It returns a convolution's result, so its loss is outside the compiled graph."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 16, 3, padding=1)
        self.last = nn.Conv2d(16, 16, 3, padding=1)

    def forward(self, x):
        return self.last(self.first(x).relu())


class Branching(nn.Module):
    """The input's first two numbers choose its path. Each choice has its wide branch elsewhere."""

    def __init__(self):
        super().__init__()
        self.start = nn.Linear(128, 128)
        self.wide = nn.ModuleList([Block(512), Block(768)])
        self.narrow = nn.Linear(128, 128)

    def forward(self, x):
        y = torch.cond(x[0, 0] > 0, self.wide[0].forward, self.narrow.forward, (self.start(x),))
        y = torch.cond(x[0, 1] > 0, self.narrow.forward, self.wide[1].forward, (y,))
        return y.square().mean()


def on_every_path(batch):
    """Changes the batch in place, so that it takes each path in turn."""
    for signs in [(1, 1), (1, -1), (-1, 1), (-1, -1)] if "cond" in WORDS else [()]:
        batch.view(-1)[: len(signs)] = torch.tensor(signs)
        yield


def model_and_input():
    if "conv" in WORDS:
        return EndsInConvolution(), torch.randn(8, 3, 32, 32)
    if "cond" in WORDS:
        return Branching(), torch.randn(256, 128)
    if "mlp" in WORDS:
        return Mlp(), torch.randn(256, 128)
    if "cnn" in WORDS:
        return Cnn(), torch.randn(8, 3, 32, 32)
    if "checkpointed" in WORDS:
        return Transformer(0.1).bfloat16(), torch.randn(4, 64, 128).bfloat16()
    return Transformer(0.0), torch.randn(4, 64, 128)


def measured_peak(step):
    with torch.profiler.profile(profile_memory=True) as profile:
        step()
    events = profile.profiler.kineto_results.events()
    live = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        live += event.nbytes() if event.name() == "[memory]" else 0
        peak = max(peak, live)
    return peak


def main():
    model, batch = model_and_input()
    compiled = torch.compile(model.train("train" in WORDS))

    def step(x=batch):
        with torch.set_grad_enabled("train" in WORDS):
            result = compiled(x)
        if "train" in WORDS:
            (result.sum() if result.dim() else result).backward()
            model.zero_grad()

    step()
    if "recompile" in WORDS:
        step(torch.randn(300, 128))
    if "measure" in WORDS:
        peak = max(measured_peak(step) for _ in on_every_path(batch))
        print(json.dumps({"torch": torch.__version__.partition("+")[0], "peak": peak}))


if __name__ == "__main__":
    main()
