"""Many independent histograms: their memory depends on the order that the compiler runs them in."""

import compiling
import jax
import jax.numpy as jnp

HISTOGRAMS, ELEMENTS, BINS = 36, 100_000, 64


def histograms(values: jax.Array) -> jax.Array:
    counts = [jnp.bincount((values + n) % BINS, length=BINS) for n in range(HISTOGRAMS)]
    return jnp.stack(counts)


if __name__ == "__main__":
    compiling.compile_only(histograms, compiling.i32(ELEMENTS))
