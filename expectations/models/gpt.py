"""One training step of a small GPT, or its forward pass, whole or as a pipeline stage."""

import argparse

import compiling
import jax
import numpy as np
from compiling import Tree, f32, i32
from transformer import attention, block_shapes, feed_forward, normalise

VOCABULARY, WIDTH, HEADS, BATCH, LENGTH = 1024, 256, 4, 4, 128


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=["train", "infer"], default="train")
    parser.add_argument("--donate", choices=["on", "off"], default="on")
    parser.add_argument(
        "--hidden",
        type=compiling.integers,
        default=[1024] * 4,
        help="each layer's feed-forward width, separated by commas",
    )
    parser.add_argument(
        "--capture-table",
        action="store_true",
        help="close over a 4 MiB array, a common mistake that makes it a constant of the program",
    )
    compiling.add_stage_arguments(parser)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    layers = compiling.stage_layers(arguments, len(arguments.hidden))
    is_first, is_last = layers.start == 0, layers.stop == len(arguments.hidden)

    weights = {f"layer{n}": block_shapes(WIDTH, arguments.hidden[n]) for n in layers}
    if is_first:
        weights["embedding"] = f32(VOCABULARY, WIDTH)
    if is_last:
        weights["head"] = f32(WIDTH, VOCABULARY)

    def embed(weights: Tree, tokens: jax.Array) -> Tree:
        with jax.named_scope("embedding"):
            x = weights["embedding"][tokens]
            if arguments.capture_table:
                table = np.random.default_rng(0).random((4096, WIDTH), dtype=np.float32)
                x += jax.numpy.asarray(table)[tokens]
            return x

    def forward(weights: Tree, inputs: jax.Array) -> Tree:
        x = embed(weights, inputs) if is_first else inputs
        for n in layers:
            with jax.named_scope(f"layer{n}"):
                x += attention(weights[f"layer{n}"], normalise(x), HEADS, causal=True)
                x += feed_forward(weights[f"layer{n}"], normalise(x))
        if not is_last:
            return x
        with jax.named_scope("head"):
            return normalise(x) @ weights["head"]

    inputs = i32(BATCH, LENGTH) if is_first else f32(BATCH, LENGTH, WIDTH)
    if arguments.mode == "infer":
        compiling.compile_inference(forward, weights, inputs)
        return
    compiling.compile_training(
        forward,
        compiling.cross_entropy,
        weights,
        inputs,
        i32(BATCH, LENGTH),
        is_first=is_first,
        is_last=is_last,
        donate=arguments.donate == "on",
    )


if __name__ == "__main__":
    main()
