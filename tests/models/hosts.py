"""Prints what the first of two hosts with eight devices each is told.

`hosts.py PORT NUMBER` is one of two real processes on CPU devices, which give the right answers.
"""

import functools
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

if sys.argv[1:]:
    jax.config.update("jax_num_cpu_devices", 8)
    jax.distributed.initialize(f"127.0.0.1:{sys.argv[1]}", 2, int(sys.argv[2]))
else:
    jax.distributed.initialize()
place = {device: at for at, device in enumerate(jax.devices())}


def tell(name, *answers):
    # Gloo prints from another thread, so the line and its end must be one write.
    print(" ".join(map(str, ["\nANSWER", name, *answers])) + "\n", end="", flush=True)


def places(devices):
    return sorted(map(place.get, devices))


def describe(name, array):
    shards = [np.asarray(each.data).tolist() for each in array.addressable_shards]
    tell(name, array.shape, array.is_fully_addressable, shards)


mesh = Mesh(np.array(jax.devices()).reshape(4, 4), ("a", "b"))
rows, across = NamedSharding(mesh, P(("a", "b"))), NamedSharding(mesh, P("b", "a"))
tell("processes", jax.process_count(), jax.process_index(), jax.distributed.is_initialized())
tell("counts", jax.device_count(), jax.local_device_count())
tell("local", places(jax.local_devices()), places(jax.local_devices(1)))
tell("owners", [each.process_index for each in jax.devices()])
tell("mesh", places(mesh.local_devices), dict(mesh.local_mesh.shape), mesh.is_multi_process)
tell("sharding", places(rows.addressable_devices), rows.is_fully_addressable)
tell("indices", list(across.addressable_devices_indices_map((4, 4)).values()))

mine = np.arange(16, dtype="int32")
batch = jax.make_array_from_process_local_data(rows, mine)
describe("from local data", batch)
describe("across", jax.make_array_from_process_local_data(across, mine.reshape(8, 2)))
whole = np.arange(32, dtype="int32")
describe("from whole data", jax.make_array_from_process_local_data(rows, whole, whole.shape))
asked = []
describe(
    "from a callback",
    jax.make_array_from_callback((32,), rows, lambda at: asked.append(at[0].start) or whole[at]),
)
tell("asked for", sorted(set(asked)))
shards = jax.device_put(np.split(mine, 8), jax.local_devices())
describe("from shards", jax.make_array_from_single_device_arrays((32,), rows, shards))
spread = multihost_utils.host_local_array_to_global_array(mine, mesh, P(("a", "b")))
describe("to global", spread)
describe("to local", multihost_utils.global_array_to_host_local_array(spread, mesh, P(("a", "b"))))
tell("sum", jax.jit(jnp.sum)(batch))

tell("gathered", multihost_utils.process_allgather(np.arange(3)).tolist())
tell("gathered whole", multihost_utils.process_allgather(batch, tiled=True).tolist())
tell("broadcast", multihost_utils.broadcast_one_to_all(np.arange(3)).tolist())
multihost_utils.sync_global_devices("here")


@functools.partial(jax.pmap, axis_name="d")
def count(x):
    return jax.lax.psum(x, "d"), jax.lax.all_gather(x, "d")


total, gathered = count(jnp.arange(8))
tell("pmap", np.asarray(total).tolist(), gathered.shape, np.asarray(count(total)[0]).tolist())

folder = bytes(
    multihost_utils.broadcast_one_to_all(
        np.frombuffer(tempfile.mkdtemp(dir=".").encode(), "uint8")
    ).astype("uint8")
)
with ocp.CheckpointManager(Path(folder.decode()).absolute()) as manager:
    manager.save(3, args=ocp.args.StandardSave({"batch": batch}))
    manager.wait_until_finished()
    tell("checkpoint", manager.latest_step())
    describe(
        "restored", manager.restore(3, args=ocp.args.StandardRestore({"batch": batch}))["batch"]
    )
