"""The parts that the GPT and BERT examples are made of."""

import jax
import jax.numpy as jnp
from compiling import Tree, f32


def block_shapes(width: int, hidden: int) -> Tree:
    return {
        "qkv": f32(width, 3 * width),
        "out": f32(width, width),
        "up": f32(width, hidden),
        "down": f32(hidden, width),
    }


def normalise(x: jax.Array) -> jax.Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


def attention(weights: Tree, x: jax.Array, heads: int, *, causal: bool) -> jax.Array:
    batch, length, width = x.shape
    with jax.named_scope("attention"):
        parts = jnp.split(x @ weights["qkv"], 3, axis=-1)
        query, key, value = (part.reshape(batch, length, heads, -1) for part in parts)
        scores = jnp.einsum("bqhd,bkhd->bhqk", query, key) * (width // heads) ** -0.5
        if causal:
            positions = jnp.arange(length)
            scores = jnp.where(positions[:, None] >= positions[None, :], scores, -1e9)
        mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), value)
        projected: jax.Array = mixed.reshape(x.shape) @ weights["out"]
        return projected


def feed_forward(weights: Tree, x: jax.Array) -> jax.Array:
    with jax.named_scope("mlp"):
        projected: jax.Array = jnp.tanh(x @ weights["up"]) @ weights["down"]
        return projected
