"""Runs a softmax for real, and prints how long each batch of repeats took."""

import argparse
import time

import jax
import jax.numpy as jnp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--columns", type=int, default=1024)
    parser.add_argument("--repeats", type=int, default=50)
    parser.add_argument("--batches", type=int, default=6)
    arguments = parser.parse_args()

    softmax = jax.jit(jax.nn.softmax)
    x = jax.random.normal(jax.random.key(0), (arguments.rows, arguments.columns), jnp.float32)
    for _ in range(arguments.batches):
        start = time.perf_counter()
        for _ in range(arguments.repeats):
            softmax(x).block_until_ready()
        print(f"seconds: {time.perf_counter() - start:.6f}")


if __name__ == "__main__":
    main()
