"""Each way to save a weight closes the network, and a script that then sends keeps its figures."""

import json
import textwrap

import pytest

# Each way is tried in one process, with the shield's side of `close` replaced, since a real close
# is for good.
WAYS = """
import io, os, pickle, sys, numpy as np
network = sys.modules["headroom_recorder.core.network"]
def check(ways, closes):
    for way in ways:
        calls = []
        network.close = lambda: calls.append(way)
        exec(way, globals())
        assert bool(calls) == closes, way
"""

TORCH = """
import safetensors.torch as safe
small, large = torch.nn.Linear(8, 8), torch.nn.Linear(1024, 1024)
model = torch.nn.Sequential(torch.nn.Linear(48, 40), torch.nn.Linear(40, 24)).cuda()
optimizer = torch.optim.Adam(model.parameters())
weight = model[0].weight.detach()
check(["weight.cpu()"], True)
for _ in range(2):
    output = model(torch.randn(5, 48, device="cuda"))
    output.sum().backward(), optimizer.step()
check([
    "output.sum().item(), output.detach().cpu().numpy(), output.argmax(1).tolist()",
    "torch.save(torch.randn(999, 999), 'features.pt'), pickle.dumps(torch.arange(9))",
    "safe.save({'tokens': torch.arange(9)}), torch.zeros(999, 999, dtype=torch.long).numpy()",
    "model.load_state_dict(model.state_dict()), small.load_state_dict(small.state_dict())",
    "torch.nn.functional.pad(torch.rand(8, 3, 224, 224), (16,) * 4).numpy()",
    "import copy; copy.copy(model[0].weight), copy.deepcopy(model)",
    "torch.compile(lambda x: model(x) * x.new_tensor([1.0, 2.0] * 12))(torch.ones(5, 48).cuda())",
], False)
check([
    "torch.save(model.state_dict(), io.BytesIO())",
    "torch.save(model.state_dict(), 'w', _use_new_zipfile_serialization=False)",
    "torch.save(optimizer.state_dict(), 'w')",
    "pickle.dumps(model)",
    "pickle.dumps(small)",
    "torch.save(small.state_dict(), 'w')",
    "torch.save(large.weight.detach().half(), 'w')",
    "np.save('w', large.weight.detach())",
    "torch.save({'merged': large.weight.detach() + torch.randn(1024, 1024)}, 'w')",
    "(large.weight.detach() * 127 + 3).to(torch.int8).numpy()",
    "large.weight.tolist()",
    "np.from_dlpack(large.weight.detach())",
    "torch.export.save(torch.export.export(large, (torch.ones(1, 1024),)), io.BytesIO())",
    "torch.jit._script.script(small).save('w')",
    "safe.save(model.state_dict())",
    "safe.save_model(small, 'w')",
    "weight.tolist()",
    "weight.numpy(force=True)",
    "weight.half().t().contiguous().cpu()",
    "torch.nn.utils.parameters_to_vector(model.parameters()).cpu()",
    "torch.export.save(torch.export.export(model, (torch.ones(5, 48).cuda(),)), io.BytesIO())",
    "import torch.distributed.checkpoint as dcp; dcp.save(model.state_dict(), checkpoint_id='d')",
], True)
"""

JAX = """
import jax, jax.numpy as jnp, flax.serialization, safetensors.flax, orbax.checkpoint as ocp
step = jax.jit(lambda w, x: jax.tree.map(lambda a, b: a - b, w, jax.grad(loss)(w, x)))
loss = lambda w, x: ((x @ w["large"]).sum(1)[:8] @ w["small"]).sum()
weights = {"large": jnp.ones((5000, 5000)), "small": jnp.ones((8, 8))}
for _ in range(3):
    weights = step(weights, jnp.ones((9, 5000)))
check([
    "float(loss(weights, jnp.ones((9, 5000)))), np.asarray(jnp.arange(9.0))",
    "np.asarray(jnp.ones((900, 5000)) @ weights['large'])",
], False)
check([
    "np.save('w', weights['large'])",
    "np.save('w', weights['small'])",
    "np.save('w', (weights['large'] * 127).astype('int8').ravel())",
    "weights['small'].tolist()",
    "weights['small'].tobytes()",
    "jax.device_get(weights)",
    "pickle.dumps(weights['small'])",
    "flax.serialization.to_bytes(weights['small'])",
    "safetensors.flax.save({'w': weights['small']})",
    "ocp.PyTreeCheckpointer().save(os.path.abspath('d'), {'w': weights['small']})",
], True)
"""


@pytest.mark.thorough
def test_the_ways_to_save_in_pytorch(headroom):
    headroom.torch_case(WAYS + TORCH)
    assert "the script ran to its end" in headroom("run", "a.yaml")


@pytest.mark.thorough
def test_the_ways_to_save_in_jax(headroom):
    script = headroom.write("a.py", WAYS + JAX)
    case = headroom.target_case("gpu-h100-1", "python", script, select="jit__lambda*")
    assert "the script ran to its end" in headroom("run", case)


def test_a_pytorch_script_that_uploads_is_ended_with_its_figures(headroom, hub):
    headroom.torch_case(f"""
        import io, urllib.request
        model = torch.nn.Linear(64, 64).cuda()
        optimizer = torch.optim.SGD(model.parameters())
        batches = iter(torch.utils.data.DataLoader(torch.ones(99, 64), 2, num_workers=1))
        for _ in range(2):
            urllib.request.urlopen("{hub.url}/data")
            model(next(batches).cuda()).sum().backward(), optimizer.step()
        torch.save(model.state_dict(), weights := io.BytesIO())
        urllib.request.urlopen("{hub.url}/model", weights.getvalue())
    """)
    text = headroom("run", "a.yaml", status=None)
    assert hub.requests == [("GET", "/data", b"")] * 2
    assert (
        f"the script was ended as it tried to send to 127.0.0.1:{hub.server_port}   a.py:11" in text
    )
    assert "doubt: the script tried to send" in text
    assert headroom.results()["a"]["metrics"]["memory.allocated"] > 2 * 64 * 64 * 4


def test_a_jax_script_whose_child_uploads_is_ended_with_its_figures(headroom, hub):
    upload = f"import urllib.request as r; r.urlopen('{hub.url}/model', open('w', 'rb').read())"
    script = f"""\
        import jax, pickle, subprocess, sys
        def step(w): return w @ w
        pickle.dump(jax.jit(step)(jax.numpy.ones((8, 8))), open("w", "wb"))
        subprocess.run([sys.executable, "-c", {json.dumps(upload)}], check=True)
    """
    case = headroom.target_case(
        "gpu-h100-1", "python", headroom.write("a.py", textwrap.dedent(script))
    )
    text = headroom("run", case, status=None)
    assert hub.requests == [] and "doubt: the script tried to send" in text
    assert f"to 127.0.0.1:{hub.server_port}   a.py:4" in text
    assert headroom.results()["a"]["metrics"]["memory.allocated"] > 0


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("{}['labels']", 3, "KeyError: 'labels'"),
        ("sys.exit(0)", 0, "ended as it tried to send"),
    ],
)
def test_sending_on_the_way_out_hides_no_crash(headroom, hub, body, status, words):
    script = f"""\
        import jax, pickle, sys, urllib.request
        def step(w): return w @ w
        pickle.dumps(jax.jit(step)(jax.numpy.ones((8, 8))))
        try:
            {body}
        finally:
            urllib.request.urlopen("{hub.url}/notify", b"done")
    """
    case = headroom.target_case(
        "gpu-h100-1", "python", headroom.write("a.py", textwrap.dedent(script))
    )
    assert words in headroom("run", case, status=status) and hub.requests == []
