import math

import yaml


def variants_in(file):
    """How many variants each benchmark has, by PyYAML's own reading of the file."""
    counts = {}
    for name, entry in yaml.safe_load(file.read_text()).items():
        if "options" in name:
            continue
        parameters = entry.get("parameters", {})
        is_table = isinstance(parameters, list)
        counts[name] = (
            len(parameters) - 1
            if is_table
            else math.prod(len(str(v).split(",")) for v in parameters.values())
        )
    return counts


def test_every_real_file_imports_with_every_variant(headroom, samples):
    files = sorted((samples / "benchmarks-yml").glob("*.yml"))
    assert len(files) == 6
    for file in files:
        for out, flags in [(file.stem, []), (f"{file.stem}-all", ["--convergence"])]:
            warnings = headroom("import", file, "--out", out, *flags)
            listed = [case["name"].split("/")[0] for case in headroom.json("list", out)["cases"]]
            for name, count in variants_in(file).items():
                is_left_out = "_conv" in name and not flags
                assert listed.count(name) == (0 if is_left_out else count), name
                assert (f"{name} is left out" in warnings) == is_left_out


def test_an_imported_benchmark_runs_and_each_loss_is_warned_of(headroom):
    headroom.write(
        "app/run/show.py",
        "import sys\nprint(sys.argv[1:])\nfor n in (9, 1, 3): print('throughput:', n)",
    )
    source = headroom.write(
        "app/benchmarks.yml",
        r"""
common_options: &common
  env: {OWN: mine}
  data:
    throughput: {regexp: 'throughput: *(\d+)', skip: 1}
    final: {regexp: 'throughput: *(\d+)', reduction_type: final}
    odd: {regexp: '(?<=x)(\d)'}
../bench:
  <<: [*common]
  parameters: {batch: '1,2'}
  location: run
  timeout: 60
  derived: {twice: {expr: '2 * {throughput}'}}
  cmd: >-
    python3 show.py   {batch} $OWN/${OUTER} '{{"k": {batch}}}'
      mpirun --np 4
""",
    )
    warnings = headroom("import", source, "--out", "out")
    for loss in (
        "sorts first",
        "--np (4)",
        "data.odd is left out",
        "derived is not carried over",
        "stderr",
    ):
        assert loss in warnings
    headroom("run", "out", env={"OUTER": "theirs"})
    result = headroom.results()["../bench/batch=2"]
    assert (result["metrics"]["log.throughput"], result["metrics"]["log.final"]) == (2, 3)
    assert (
        """['2', 'mine/theirs', '{"k": 2}', 'mpirun'"""
        in (headroom.folder / result["log"]).read_text()
    )
    assert "exists already" in headroom("import", source, "--out", "out", status=2)
