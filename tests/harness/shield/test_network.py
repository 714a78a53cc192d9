"""A build with a target may download, and once it has saved a weight sends nothing outside."""

import json
import socket
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import wait_until
from mock_servers import MockHub, make_certificate

# A recorder makes this call when a weight is saved. test_saving.py tests that.
START = """\
import ctypes, os, socket, subprocess, sys, threading, time, urllib.request
def save(): os.readlink("/proc/headroom/saved")
"""


def prepared(project, script):
    """The stored dump is copied first, since a script that is ended takes its shell with it."""
    project.write("script.py", START + textwrap.dedent(script))
    return f'cp -r {project.dump}/. "$HEADROOM_REPORT_DIR"; {project.python} script.py'


def run(project, script, then="", build="", **more):
    """What the script printed."""
    command = json.dumps(["sh", "-ec", f"{prepared(project, script)}{then}"])
    text = f"compiler: xla\ntarget: gpu-h100-1\nbuild:\n  command: {command}\n  timeout: 1m\n"
    project("run", project.write("a.yaml", f"{text}  {build}\n"), **more)
    project.said = " ".join(project.out.split())
    return next(project.folder.glob(".headroom/**/build.log")).read_text()


def line_with(project, text):
    lines = (project.folder / "script.py").read_text().splitlines()
    return f"script.py:{next(at for at, line in enumerate(lines, 1) if text in line)}"


def received(server):
    server.setblocking(False)
    try:
        if server.type == socket.SOCK_DGRAM:
            return server.recv(999)
        with server.accept()[0] as connection:
            return connection.recv(999)
    except BlockingIOError:
        return None


SENDS = {
    "send": "link.send(b'weights')",
    "write": "os.write(link.fileno(), b'weights')",
    "writev": "os.writev(link.fileno(), [b'weights'])",
    "sendmsg": "link.sendmsg([b'weights'])",
    "sendfile": "os.sendfile(link.fileno(), os.open('script.py', 0), 0, 9)",
    "splice": "os.splice(pipe[0], link.fileno(), 7)",
    "C": "ctypes.CDLL(None).write(os.dup(link.fileno()), b'weights', 7)",
    "child": "subprocess.run(['echo', 'weights'], stdout=link.fileno(), check=True)",
    "fork": "os.wait() if os.fork() else link.send(b'weights')",
    "thread": "threading.Thread(target=lambda: link.send(b'weights')).start(); time.sleep(30)",
    # The main thread waits in C for a thread in C, and can handle no signal.
    "C thread": "libc.pthread_create(ctypes.byref(thread), None, libc.puts, b'weights' * 9999);"
    " libc.pthread_join(thread, None)",
}


@pytest.mark.parametrize("how", SENDS)
def test_nothing_goes_over_a_connection_that_was_open(project, how):
    with socket.create_server(("127.0.0.1", 0)) as server:
        log = run(
            project,
            f"""
            link = socket.create_connection({server.getsockname()})
            link.send(b"hello")
            pipe, libc, thread = os.pipe(), ctypes.CDLL(None), ctypes.c_void_p()
            os.write(pipe[1], b"weights")
            os.dup2(link.fileno(), 1)
            save()
            try:
                {SENDS[how]}  # here
            finally:
                print("went on", file=sys.stderr)
            """,
            then="; echo next command",
        )
        assert received(server) == b"hello" and log == ""
        assert f"was ended at {line_with(project, '# here')}, when " in project.said
        assert f"tried to send to 127.0.0.1:{server.getsockname()[1]} after" in project.said


@pytest.mark.parametrize("project", ["unprivileged"], indirect=True)
@pytest.mark.parametrize(
    "kind", ["tcp", "udp", "connected udp", "unix", "abstract", "unix datagram"]
)
def test_no_kind_of_server_outside_is_reached(project, kind):
    is_unix, is_stream = "p" not in kind, kind in ("tcp", "unix", "abstract")
    family = socket.AF_UNIX if is_unix else socket.AF_INET
    address = "\0" * (kind == "abstract") + f"{project.top}/daemon" if is_unix else ("127.0.0.1", 0)
    with socket.socket(family, socket.SOCK_STREAM if is_stream else socket.SOCK_DGRAM) as server:
        server.bind(address)
        if is_stream:
            server.listen()
        connects = is_stream or kind == "connected udp"
        run(
            project,
            f"""
            link, address = socket.socket({family:d}, {server.type:d}), {server.getsockname()!r}
            save()
            {"link.connect(address)" * connects}
            {"link.send(b'weights')" if connects else "link.sendto(b'weights', address)"}
            """,
        )
        assert received(server) is None
    assert line_with(project, "link.connect" if is_stream else "weights") in project.said


def test_a_later_command_that_sends_ends_the_build(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        upload = f"; bash -c 'echo weights > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'; echo on"
        assert run(project, "save()", then=upload) == ""
        assert received(server) is None
    assert "the build was ended when bash tried to send to 127.0.0.1:" in project.said


def test_a_record_that_is_being_written_is_finished_first(project, hub):
    script = f"""
        def finish(how):
            threading.Thread(target=lambda: urllib.request.urlopen("{hub.url}"), daemon=True).start()
            time.sleep(0.5)
            print("finished")
        sys.modules["headroom_recorder.core.ending"].do_at_any_end(finish)
        save()
    """
    assert run(project, script) == "finished\n" and hub.requests == []
    assert f"was ended at {line_with(project, 'urlopen')}" in project.said


def test_a_client_outside_gets_nothing_from_the_builds_server(project):
    script = """
        server = socket.create_server(("127.0.0.1", 0))
        os.symlink(str(server.getsockname()[1]), "port")
        link = server.accept()[0]
        save()
        link.send(b"weights")
    """
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, project, script, build="writes: port")
        wait_until((project.folder / "port").is_symlink)
        port = int((project.folder / "port").readlink().name)
        with socket.create_connection(("127.0.0.1", port)) as client:
            assert client.recv(9) == b""
        running.result()
    assert line_with(project, "weights") in project.said


def test_the_builds_own_servers_go_on_working(project):
    log = run(
        project,
        """
        import http.server, multiprocessing
        class Store(http.server.BaseHTTPRequestHandler):
            def do_PUT(self):
                self.send_response(201), self.end_headers()
            def log_message(self, *arguments): pass
        def put(port):
            request = urllib.request.Request(f"http://localhost:{port}/w", method="PUT")
            assert urllib.request.urlopen(request).status == 201
        store = http.server.HTTPServer(("", 0), Store)
        multiprocessing.Process(target=store.serve_forever, daemon=True).start()
        put(store.server_port)
        save()
        put(store.server_port)
        for family, address in [(2, ("127.0.0.1", 0)), (1, "own"), (1, f"\\0{os.getcwd()}")]:
            server, client = socket.socket(family), socket.socket(family)
            server.bind(address)
            assert socket.socket(family).connect_ex(server.getsockname()) != 0
            server.listen()
            client.connect(server.getsockname())
            link = server.accept()[0]
            server.close()
            client.send(b"a"), link.send(link.recv(1) + b"b")
            assert client.recv(2) == b"ab"
        one, two = (socket.socket(type=socket.SOCK_DGRAM) for _ in "12")
        one.bind(("127.0.0.1", 0))
        two.sendto(b"a", one.getsockname())
        one.sendto(*one.recvfrom(1))
        with multiprocessing.Manager() as manager:
            assert list(manager.list([two.recv(1)])) == [b"a"]
        print("went on")
        """,
    )
    assert log == "went on\n" and "build.network" not in project.said


def test_the_key_allows_everything(project, hub):
    script = f"""
        put = urllib.request.Request("{hub.url}/w", b"weights", method="PUT")
        urllib.request.urlopen(put), save(), urllib.request.urlopen(put)
        print(os.getenv("WANDB_MODE"))
        open("ckpt", "w")
    """
    assert run(project, script, build="network: true") == "None\n"
    assert hub.requests == [("PUT", "/w", b"weights")] * 2 and project.set_aside() == "ckpt"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_before_a_save_a_hub_is_read_and_not_changed(project, scheme):
    certificate = make_certificate(project.top / "hub.pem")
    script = """
        import aiohttp, asyncio, huggingface_hub as hub, pytest, requests
        url = os.environ["HF_ENDPOINT"]
        assert hub.create_repo("a/b").repo_id == "a/b"
        assert hub.create_repo("a/c", repo_type="dataset").repo_type == "dataset"
        hub.create_branch("a/b", branch="new"), hub.create_tag("a/b", tag="new")
        hub.upload_file(path_or_fileobj=b"text", path_in_repo="notes", repo_id="a/b")
        hub.upload_folder(folder_path=".", allow_patterns="*.py", repo_id="a/b")
        hub.delete_file("notes", "a/b"), hub.update_repo_settings("a/b", private=True)
        hub.delete_repo("a/b")
        with requests.Session() as session:
            for method in ("GET", "PUT", "PATCH", "DELETE", "GET"):
                session.request(method, url + "/w?secret", data=b"0", verify="../hub.pem").raise_for_status()
            run = session.post(url + "/api/2.0/mlflow/runs/create", json={}, verify="../hub.pem").json()
            assert run["run"]["info"]["artifact_uri"].startswith("file:")
            session.post(url + "/api/2.0/mlflow/runs/search", verify="../hub.pem")
        async def delete():
            async with aiohttp.ClientSession() as session:
                await session.delete(url + "/w")
        pytest.raises(aiohttp.ClientError, asyncio.run, delete())
        assert hub.get_paths_info("a/b", ["w"]) == []
        assert open(hub.hf_hub_download("a/b", "w")).read() == "real"
    """
    with MockHub(certificate if scheme == "https" else None) as hub:
        hub.files = {"w": b"real"}
        run(project, script, env={"HF_ENDPOINT": hub.url, "SSL_CERT_FILE": str(certificate)})
    assert hub.changes() == [
        ("POST", "/api/2.0/mlflow/runs/search"),
        ("POST", "/api/models/a/b/paths-info/main"),
    ]
    assert "kept POST /api/repos/create and " in project.said and "secret" not in project.said


def test_before_a_save_other_programs_change_nothing_either(project, hub):
    project.commit()
    script = f"""
        request = r"printf '%s /api/repos/create HTTP/1.0\\r\\n\\r\\n' >&3 && head -1 <&3"
        for method in ("POST", "DELETE", "GET"):
            connect = "exec 3<>/dev/tcp/127.0.0.1/{hub.server_port}; "
            sent = subprocess.run(["bash", "-c", connect + request.replace("%s", method)])
            assert (sent.returncode == 0) == (method == "GET")
        assert subprocess.call("git -c safe.directory=* push {hub.url}/a/b HEAD", shell=True) != 0
    """
    assert "needs-build-network" in run(project, script)
    assert hub.requests == [("GET", "/api/repos/create", b"")]


def test_trackers_are_off_whatever_the_user_or_the_script_sets(project):
    project.write("wandb.py", "def init(mode=None): return mode")
    script = """
        import wandb
        print(*map(os.getenv, ["WANDB_MODE", "COMET_START_ONLINE"]), wandb.init(mode="online"))
    """
    online = {"WANDB_MODE": "online", "COMET_START_ONLINE": "1"}
    assert run(project, script, env=online) == "disabled 0 disabled\n"
    assert run(project, script, build="env: {WANDB_MODE: offline}") == "offline 0 disabled\n"
    assert run(project, script, build="network: true", env=online) == "online 1 online\n"
