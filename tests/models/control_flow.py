"""Nested loops, branches and calls, and helper modules beside the one that matters."""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp

sys.path.insert(0, str(Path(__file__).parents[2] / "expectations" / "models"))
import compiling


def tangled(x, weights, count):
    def body(state):
        step, x = state
        with jax.named_scope("layer1"):
            x = jax.lax.cond(
                step % 2 == 0,
                lambda x: jnp.tanh(x @ weights) @ weights.T,
                lambda x: jax.lax.fori_loop(0, 3, lambda _, y: jnp.sin(y @ y.T) @ y, x),
                x,
            )
        return step + 1, x

    with jax.named_scope("layer0"):
        kept = jnp.cos(x @ weights)
        start = jnp.sort(kept @ weights.T, axis=0)
    _, x = jax.lax.while_loop(lambda state: state[0] < count, body, (0, start))
    with jax.named_scope("layer2"):
        branches = [lambda x: x @ weights, lambda x: kept * 2, lambda x: jnp.exp(x) @ weights]
        return jax.lax.switch(count, branches, x) + kept


jnp.ones(3).block_until_ready()
compiling.compile_only(tangled, compiling.f32(64, 128), compiling.f32(128, 512), compiling.i32())
