"""A BERT-style encoder with a classifier, its layers named as Flax names them."""

import argparse

import compiling
import jax
import jax.numpy as jnp
from compiling import Tree, f32, i32
from transformer import attention, block_shapes, feed_forward, normalise

VOCABULARY, WIDTH, HEADS, BATCH, LENGTH, CLASSES = 4096, 384, 6, 2, 128, 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=["train", "infer"], default="infer")
    parser.add_argument(
        "--hidden",
        type=compiling.integers,
        default=[1536, 768, 3072, 1536, 512, 2048],
        help="each layer's feed-forward width, separated by commas",
    )
    compiling.add_stage_arguments(parser)
    arguments = parser.parse_args()
    layers = compiling.stage_layers(arguments, len(arguments.hidden))
    is_first, is_last = layers.start == 0, layers.stop == len(arguments.hidden)

    weights = {f"layers_{n}": block_shapes(WIDTH, arguments.hidden[n]) for n in layers}
    if is_first:
        weights |= {"words": f32(VOCABULARY, WIDTH), "positions": f32(LENGTH, WIDTH)}
    if is_last:
        weights |= {"pooler": f32(WIDTH, WIDTH), "classifier": f32(WIDTH, CLASSES)}

    def forward(weights: Tree, x: jax.Array) -> Tree:
        if is_first:
            with jax.named_scope("embeddings"):
                x = normalise(weights["words"][x] + weights["positions"])
        for n in layers:
            with jax.named_scope(f"layers_{n}"):
                x = normalise(x + attention(weights[f"layers_{n}"], x, HEADS, causal=False))
                x = normalise(x + feed_forward(weights[f"layers_{n}"], x))
        if not is_last:
            return x
        with jax.named_scope("pooler"):
            return jnp.tanh(x[:, 0] @ weights["pooler"]) @ weights["classifier"]

    inputs = i32(BATCH, LENGTH) if is_first else f32(BATCH, LENGTH, WIDTH)
    if arguments.mode == "infer":
        compiling.compile_inference(forward, weights, inputs)
        return
    compiling.compile_training(
        forward,
        compiling.cross_entropy,
        weights,
        inputs,
        i32(BATCH),
        is_first=is_first,
        is_last=is_last,
    )


if __name__ == "__main__":
    main()
