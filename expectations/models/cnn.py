"""A convolutional classifier: large activations in its early blocks, large weights in its late."""

import argparse

import compiling
import jax
from compiling import Tree, f32, i32
from transformer import normalise

BATCH, SIDE, COLOURS, CLASSES = 8, 64, 3, 100
# Each block's output channels and stride.
BLOCKS = [(32, 1), (64, 2), (128, 2), (128, 1), (256, 2), (512, 2)]


def convolve(x: jax.Array, kernel: jax.Array, stride: int) -> jax.Array:
    return jax.lax.conv_general_dilated(
        x, kernel, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def input_shape(block: int) -> jax.ShapeDtypeStruct:
    side, channels = SIDE, COLOURS
    for outputs, stride in BLOCKS[:block]:
        side, channels = side // stride, outputs
    return f32(BATCH, side, side, channels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=["train", "infer"], default="train")
    compiling.add_stage_arguments(parser)
    arguments = parser.parse_args()
    blocks = compiling.stage_layers(arguments, len(BLOCKS))
    is_first, is_last = blocks.start == 0, blocks.stop == len(BLOCKS)

    weights: Tree = {}
    for n in blocks:
        inputs, outputs = input_shape(n).shape[-1], BLOCKS[n][0]
        weights[f"Block_{n}"] = [f32(3, 3, inputs, outputs), f32(3, 3, outputs, outputs)]
    if is_last:
        weights["classifier"] = f32(BLOCKS[-1][0], CLASSES)

    def forward(weights: Tree, x: jax.Array) -> Tree:
        for n in blocks:
            with jax.named_scope(f"Block_{n}"):
                widen, refine = weights[f"Block_{n}"]
                x = jax.nn.relu(normalise(convolve(x, widen, BLOCKS[n][1])))
                x = jax.nn.relu(x + normalise(convolve(x, refine, 1)))
        if not is_last:
            return x
        with jax.named_scope("classifier"):
            return x.mean((1, 2)) @ weights["classifier"]

    if arguments.mode == "infer":
        compiling.compile_inference(forward, weights, input_shape(blocks.start))
        return
    compiling.compile_training(
        forward,
        compiling.cross_entropy,
        weights,
        input_shape(blocks.start),
        i32(BATCH),
        is_first=is_first,
        is_last=is_last,
    )


if __name__ == "__main__":
    main()
