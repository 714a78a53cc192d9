"""Writes small valid inputs for each fuzz target into the folder that is given."""

import contextlib
import pickle
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from driving import ROOT, compile_dump, main_file
from other_compilers import trace, vela_outputs
from poplar_model import Spec
from poplar_profile import write_report
from torch_snapshots import recorded_snapshot
from xla_oracle import example_dump

corpus = Path(sys.argv[1])
for target in ("suite", "xla", "elf", "profile", "cbor", "inductor", "vela", "snapshot", "record"):
    (corpus / target).mkdir(parents=True, exist_ok=True)

for file in (ROOT / "expectations").rglob("*.yaml"):
    if file.stat().st_size < 16_000:
        shutil.copy(file, corpus / "suite")
(corpus / "suite/benchmarks").write_text("""---
options: &a {env: {A: b}, data: {t: {regexp: 't (.*)', skip: 1, reduction_type: final}}}
one: {<<: [*a], cmd: 'mpirun --np 2 x {b} $A {{', parameters: {b: '1,2'}, timeout: 5}
two: {cmd: 'x {b}', location: d, parameters: [[b], [1], [2]]}
""")

for dump in (example_dump("control flow"), compile_dump("bert.py", "--hidden", "8,8")):
    shutil.copy(main_file(dump, "after_optimizations.hlo.pb"), corpus / "xla")
    shutil.copy(main_file(dump, ".o"), corpus / "elf")

with tempfile.TemporaryDirectory() as folder:
    write_report(folder, Spec(tiles=2, ipus=2, layers=2, operations=1, calls=True, runs=1))
    # Small pages leave less empty space for mutations to be wasted on.
    with contextlib.closing(sqlite3.connect(f"{folder}/profile.pop")) as database:
        database.executescript("PRAGMA page_size = 512; VACUUM;")
    shutil.copy(f"{folder}/profile.pop", corpus / "profile/generated")
    shutil.copy(f"{folder}/debug.cbor", corpus / "cbor/generated")

for name in ("mlp-infer-break", "mlp-infer-recompile", "cnn-train"):
    (corpus / "inductor" / name).write_bytes(trace(name))

with tempfile.TemporaryDirectory() as folder:
    vela_outputs(Path(folder), "--size", "8", "--floor")
    files = [next(Path(folder).glob(f"*.{kind}")) for kind in ("tflite", "xml", "csv")]
    (corpus / "vela/generated").write_bytes(b"NEXT FILE".join(map(Path.read_bytes, files)))

whole = pickle.loads(recorded_snapshot())
(corpus / "snapshot/recorded").write_bytes(pickle.dumps(whole))
del whole["headroom"], whole["device_traces"][0][:20]
(corpus / "snapshot/late").write_bytes(pickle.dumps(whole, protocol=2))

for file in ROOT.glob("tests/reports/record/stored/*/*.record"):
    shutil.copy(file, corpus / "record" / file.parent.name)
