"""Real XLA dumps: how fast one is read, and how good its split is."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from timing import HEADROOM, PEERS, ROOT, WORK, at_most, headroom_json, side_by_side

FAMILIES = {"gpt": ["--hidden", "512,2048,1024,4096,768,1536"], "bert": [], "cnn": []}
MEMORY_VIEWER = """import sys
from xprof.convert import raw_to_tool_data
options = {"module_name": "model", "memory_space": "0"}
data, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], "memory_viewer", options)
sys.exit(0 if data and "peakHeapMib" in str(data) else 1)
"""


def compiled(name: str, model: str, arguments: list[str], flags: str = "") -> tuple[Path, float]:
    """A model's dump, and the seconds that its build took."""
    folder = WORK / name
    if not (folder / "seconds").exists():
        shutil.rmtree(folder, ignore_errors=True)
        flags += f' --xla_dump_to="{folder}" --xla_dump_hlo_as_proto'
        start = time.perf_counter()
        subprocess.check_output(
            [sys.executable, ROOT / f"expectations/models/{model}.py", *arguments],
            env=os.environ | {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": flags},
        )
        (folder / "seconds").write_text(str(time.perf_counter() - start))
    return folder, float((folder / "seconds").read_text())


def against_xprof() -> list[bool]:
    dump, build_seconds = compiled("gpt96", "gpt", ["--hidden", ",".join(["1024"] * 96)])
    print(f"  {'building the 96-layer GPT':<46}{build_seconds:7.3f} s")
    # xprof finds a module beside a profile, which may be empty.
    session = WORK / "xprof"
    session.mkdir(exist_ok=True)
    shutil.copy(next(dump.glob("*after_optimizations.hlo.pb")), session / "model.hlo_proto.pb")
    (session / "host.xplane.pb").touch()
    peer, _, ours = side_by_side(
        {
            "xprof's memory viewer conversion": [
                PEERS / "python",
                "-c",
                MEMORY_VIEWER,
                session / "host.xplane.pb",
            ],
            "of which, starting Python and xprof": [
                PEERS / "python",
                "-c",
                "import xprof.convert.raw_to_tool_data",
            ],
            "inspect": [HEADROOM, "inspect", dump],
        },
        rounds=5,
    )
    return [
        at_most("inspect, in xprof conversions", ours.seconds / peer.seconds, 0.2),
        at_most("inspect, in percent of the build", 100 * ours.seconds / build_seconds, 1),
    ]


def against_greedy() -> list[bool]:
    """The capacity is 1.5 times the best split's fullest stage, so greedy filling has room."""
    shares = range(50, 101, 10)
    print("  The fullest stage in MiB; in brackets, the devices that greedy filling took if more")
    print(f"  {'model':<11}devices    best" + "".join(f"{share:>10}%" for share in shares))
    is_never_beaten = True
    for family, arguments in FAMILIES.items():
        for mode in ("infer", "train"):
            is_fused = (family, mode) == ("cnn", "infer")
            flags = "--xla_cpu_experimental_ynn_fusion_type=individual_convolution" * is_fused
            dump, _ = compiled(f"{family}-{mode}", family, [*arguments, "--mode", mode], flags)
            for devices in (2, 3, 4):
                best = headroom_json("split", dump, "--devices", str(devices))["max_tile"]
                line = f"  {family + ' ' + mode:<11}{devices:>7}{best / 2**20:8.1f}"
                for share in shares:
                    greedy = headroom_json(
                        "split", dump, "--capacity", str(best * 3 // 2), "--greedy", f"{share}%"
                    )
                    more = f" ({greedy['devices']})" if greedy["devices"] > devices else ""
                    line += f"{greedy['max_tile'] / 2**20:.1f}{more}".rjust(11)
                    is_never_beaten &= greedy["devices"] > devices or best <= greedy["max_tile"]
                print(line, flush=True)
    return [at_most("greedy splits that beat the best", 0 if is_never_beaten else 1, 0)]
