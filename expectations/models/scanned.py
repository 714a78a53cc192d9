"""A training step whose layers are one scanned loop, with the batch sharded over every device."""

import compiling
import jax
import jax.numpy as jnp
import numpy as np
from compiling import Tree
from jax.sharding import Mesh, NamedSharding, PartitionSpec

LAYERS, WIDTH, HIDDEN, BATCH = 8, 256, 1024, 512


def block(x: jax.Array, weights: Tree) -> tuple[jax.Array, None]:
    with jax.named_scope("block"):
        return x + jnp.tanh(x @ weights["up"]) @ weights["down"], None


def loss(weights: Tree, x: jax.Array) -> jax.Array:
    result, _ = jax.lax.scan(block, x, weights)
    return jnp.mean(result * result)


def train_step(weights: Tree, x: jax.Array) -> Tree:
    value, gradients = jax.value_and_grad(loss)(weights, x)
    with jax.named_scope("optimiser"):
        return jax.tree.map(lambda weight, step: weight - 0.01 * step, weights, gradients), value


def main() -> None:
    mesh = Mesh(np.array(jax.devices()), ("data",))

    def sharded(shape: tuple[int, ...], *axes: str) -> jax.ShapeDtypeStruct:
        sharding = NamedSharding(mesh, PartitionSpec(*axes))
        return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=sharding)

    weights = {"up": sharded((LAYERS, WIDTH, HIDDEN)), "down": sharded((LAYERS, HIDDEN, WIDTH))}
    compiling.compile_only(train_step, weights, sharded((BATCH, WIDTH), "data"), donate=[0])


if __name__ == "__main__":
    main()
