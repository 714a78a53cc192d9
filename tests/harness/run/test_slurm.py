"""A real one-node Slurm cluster, on the loopback interface."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from driving import MODELS, PROGRAM, is_running, needs, wait_until

SBIN = f"{os.environ['PATH']}:/usr/sbin"
ON_SLURM = ["--executor", "slurm"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def tool(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def queue(*more):
    return tool("squeue", "--noheader", "--format=%i", *more).split()


@pytest.fixture(scope="module", autouse=True)
def cluster():
    munged, slurmctld, slurmd = (
        needs(shutil.which(name, path=SBIN), "Slurm, from scripts/setup --all")
        for name in ("munged", "slurmctld", "slurmd")
    )
    host, user = socket.gethostname().split(".")[0], getpass.getuser()
    # The daemons listen on the address that the host's name has.
    needs(socket.gethostbyname(host).startswith("127."), "a host name that resolves to loopback")
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        address = socket.gethostbyname(host)
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": f"{host}({address})",
            "SlurmctldPort": free_port(),
            "SlurmdPort": free_port(),
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
            "AuthInfo": f"socket={folder}/munge.sock",
            "SlurmUser": user,
            "SlurmdUser": user,
            "StateSaveLocation": folder / "state",
            "SlurmdSpoolDir": folder / "spool",
            "SlurmctldPidFile": folder / "controller.pid",
            "SlurmdPidFile": folder / "node.pid",
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "MpiDefault": "none",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
            "SlurmdParameters": "config_overrides",
            "NodeName": f"n1 NodeHostname={host} NodeAddr={address} CPUs=2",
            "PartitionName": "p Nodes=n1 Default=YES State=UP",
        }
        (folder / "slurm.conf").write_text(
            "".join(f"{key}={value}\n" for key, value in settings.items())
        )
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        files = [f"--{kind}-file={folder}/{kind}" for kind in ("key", "pid", "seed")]
        daemons = [
            subprocess.Popen([munged, "-F", "--force", f"--socket={folder}/munge.sock", *files])
        ]
        try:
            wait_until((folder / "munge.sock").exists)
            daemons += [
                subprocess.Popen([slurmctld, "-D"]),
                subprocess.Popen([slurmd, "-D", "-N", "n1"]),
            ]
            wait_until(lambda: tool("sinfo", "--noheader", "--format=%t") == "idle")
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(timeout=60)


def started(headroom):
    pid = headroom.folder / "pid"
    return wait_until(lambda: pid.exists() and pid.read_text().strip())


def test_a_node_gives_the_same_metrics_as_a_local_run(headroom):
    name = """name: "it's $(touch pwned) %j `x`" """
    headroom.write(
        "a b.yaml",
        f"""
{name}
compiler: xla
build: {{command: 'python {MODELS}/bert.py --last {{last}}', env: {{JAX_PLATFORMS: cpu}}}}
matrix: {{last: [0, 1]}}
slurm: {{partition: p, cpus: 1, time: 10m}}
expect: {{memory.allocated: 20 MiB}}
compare: [{{name: c, metric: memory.allocated, smaller: {{last: 0}}, larger: {{last: 1}}}}]
""",
    )
    outcomes = []
    for out, more in [("here", []), ("on slurm %j", ON_SLURM)]:
        headroom("run", "a b.yaml", "--out", out, "-j2", *more, status=1)
        outcomes.append(
            [
                (
                    case["status"],
                    {k: v for k, v in case["metrics"].items() if not k.startswith("build.")},
                )
                for case in headroom.results(out).values()
            ]
        )
    assert outcomes[0] == outcomes[1]
    assert [status for status, _ in outcomes[1]] == ["pass", "fail", "pass"]
    assert not (headroom.folder / "pwned").exists()


def test_a_timeout_counts_the_build_and_not_the_queue(headroom):
    headroom.shell_case(
        "a", "test -n $SLURM_JOB_ID && sleep {s}", "matrix: {s: [0, 600]}", build="timeout: 3s"
    )
    headroom("run", "a.yaml", *ON_SLURM, "--sbatch-arg=--begin=now+5", status=3)
    assert headroom.statuses() == {"a/s=0": "pass", "a/s=600": "timeout"}


def test_a_nodes_result_is_reused_while_the_submitters_environment_is_the_same(headroom):
    headroom.shell_case("a", "true")
    headroom("run", "a.yaml", *ON_SLURM)
    assert "1 case passed before" in headroom("run", "--incremental", *ON_SLURM)
    assert "command:" in headroom("run", "--incremental", "--dry-run", env={"ROWS": "2"})


def test_jobs_in_flight_are_limited(headroom):
    headroom.shell_case(
        "a",
        "echo jobs=$(squeue --noheader --states=PD,R | wc -l) cpus=$SLURM_CPUS_PER_TASK",
        "matrix: {n: [1, 2, 3]}\nmeasure: {jobs: 'jobs=(.)', cpus: 'cpus=(.)'}\nexpect: {log.jobs: 1, log.cpus: {equals: 2}}",
    )
    headroom("run", "a.yaml", *ON_SLURM, "-j1", "--cpus", 2, "--partition", "p")


def test_a_job_that_slurm_kills_or_refuses_is_an_error(headroom):
    headroom.shell_case("a", "true")
    headroom("run", "a.yaml")
    headroom.shell_case("a", "echo $$ > pid; exec sleep 600")
    with headroom.start("run", "a.yaml", *ON_SLURM) as run:
        started(headroom)
        tool("scancel", *queue())
        output = run.communicate(timeout=120)[0]
    assert run.returncode == 3 and "Slurm killed job" in output and "CANCELLED" in output
    assert "sbatch did not take the job" in headroom(
        "run", "a.yaml", *ON_SLURM, "--partition", "none", status=3
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_its_jobs_end_with_it(headroom, number):
    headroom.shell_case(
        "a", "echo $$ > pid; exec sleep 600", "matrix: {n: [1, 2, 3]}\nslurm: {cpus: 2}"
    )
    with headroom.start("run", "a.yaml", *ON_SLURM) as run:
        pid = started(headroom)
        run.send_signal(number)
        run.communicate(timeout=120)
    wait_until(lambda: not queue() and not is_running(pid))


@pytest.mark.parametrize("variable", ["SQUEUE_PARTITION", "SQUEUE_ACCOUNT", "SQUEUE_QOS"])
def test_the_users_filters_do_not_hide_its_jobs(headroom, variable):
    headroom.shell_case("a", "echo $$ > pid; exec sleep 600")
    hiding = {variable: "other", variable.replace("SQUEUE", "SCANCEL"): "other"}
    with headroom.start("run", "a.yaml", *ON_SLURM, env=hiding) as run:
        started(headroom)
        tool("scancel", *queue())
        output = run.communicate(timeout=50)[0]
    assert "Slurm killed job" in output


def test_polling_does_not_load_the_whole_job_table():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copy(PROGRAM, folder)
        (folder / "a.yaml").write_text("compiler: none\nbuild: {command: 'true'}")
        tool("sdiag", "--reset")
        # squeue takes root's id of 0 for no user at all.
        user = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}
        subprocess.run(["./headroom", "run", "a.yaml", *ON_SLURM], cwd=folder, check=True, **user)
    counts = dict(re.findall(r"(REQUEST_JOB\w*INFO)\s.*?count:(\d+)", tool("sdiag")))
    # The one scancel at the end asks for the table.
    assert int(counts.get("REQUEST_JOB_INFO", 0)) <= 1 <= int(counts["REQUEST_JOB_USER_INFO"])


def in_front_of(headroom, **scripts):
    """An environment in which each script runs before the real tool, which is $real."""
    for name, script in scripts.items():
        text = f'#!/bin/bash\nreal={shutil.which(name)}\n{script}\nexec $real "$@"\n'
        headroom.write(f"bin/{name}", text).chmod(0o755)
    return {"PATH": f"{headroom.folder / 'bin'}:{os.environ['PATH']}"}


def refusal(limit):
    """What sbatch prints for a limit. Real limits need an accounting database."""
    return (
        f"echo 'sbatch: error: {limit}'; echo 'sbatch: error: Batch job submission failed: Job "
        "violates accounting/QOS policy (job submit limit, size and/or time limits)'; exit 1"
    )


def test_it_waits_for_a_submit_limit_and_not_for_another(headroom):
    headroom.shell_case("a", "true", "matrix: {n: [1, 2, 3]}")
    one_job = f'if [ -n "$(squeue -h)" ]; then {refusal("QOSMaxSubmitJobPerUserLimit")}; fi'
    output = headroom("run", "a.yaml", *ON_SLURM, env=in_front_of(headroom, sbatch=one_job))
    assert "submit limit" in output and list(headroom.statuses().values()) == ["pass"] * 3
    too_long = in_front_of(headroom, sbatch=refusal("QOSMaxWallDurationPerJobLimit"))
    assert "WallDuration" in headroom("run", "a.yaml", *ON_SLURM, env=too_long, status=3)


def test_jobs_on_another_cluster_are_watched_and_cancelled_there(headroom):
    """Several clusters need an accounting database, so the one here answers only to a name."""
    only_there = (
        '[[ " $* " = *" --clusters=far "* ]] || exit 0\n'
        'for word; do shift; [ "$word" = --clusters=far ] || set -- "$@" "$word"; done'
    )
    env = in_front_of(
        headroom,
        sbatch=only_there + '\necho "$($real "$@");far"; exit',
        squeue=only_there,
        scancel=only_there,
    )
    far = ["run", "a.yaml", *ON_SLURM, "--sbatch-arg=--clusters=far"]
    headroom.shell_case("a", "echo $$ > pid; exec sleep 600")
    for ending in ("by Slurm", "by a signal"):
        (headroom.folder / "pid").unlink(missing_ok=True)
        with headroom.start(*far, env=env) as run:
            pid = started(headroom)
            tool("scancel", *queue()) if ending == "by Slurm" else run.kill()
            output = run.communicate(timeout=50)[0]
        assert ("Slurm killed job" in output) == (ending == "by Slurm")
        wait_until(lambda pid=pid: not queue() and not is_running(pid))
