"""A script does in a shielded build what it does outside one."""

import os

import pytest

for_each_user = pytest.mark.parametrize("project", ["own user", "unprivileged"], indirect=True)


def test_no_signal_fails_a_call_on_a_file(project):
    project.write("real", "")
    project.run_unchanged("""
        import os, signal
        open("new", "w").close()
        signals = []
        signal.signal(signal.SIGALRM, lambda *_: signals.append(1))
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        while len(signals) < 400:
            os.stat("real"), os.stat("new"), os.mkdir("made"), os.listdir("."), os.rmdir("made")
            assert os.access("new", os.R_OK)
        signal.setitimer(signal.ITIMER_REAL, 0)
    """)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86-64 can restart the call")
def test_the_end_of_a_child_does_not_cut_a_wait_short(project):
    project.run("""
        import ctypes, select, subprocess
        waiter, events = select.epoll(), ctypes.create_string_buffer(64)
        child = subprocess.Popen(["sleep", "0.1"])
        assert ctypes.CDLL(None).epoll_wait(waiter.fileno(), events, 1, 300) == 0
    """)


def test_a_thread_that_makes_many_calls_keeps_its_cores_and_hands_them_on(project):
    project.run(f"""
        import os, threading
        seen = []
        def look():
            seen.append(os.sched_getaffinity(0))
        for round in range(200):
            for _ in range(20):
                os.stat(".")
            look() if round % 2 else threading.Thread(target=look).start()
        assert all(cores == {os.sched_getaffinity(0)} for cores in seen)
    """)


def test_a_large_file_is_mapped_without_a_copy_and_copied_when_written(project):
    with project.write("tokens", "start").open("r+") as file:
        os.posix_fallocate(file.fileno(), 0, (1 << 30) + 4096)
    project.run_unchanged("""
        import fcntl, mmap, os
        file = open("tokens", "r+b", buffering=0)
        assert fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR
        tokens = mmap.mmap(file.fileno(), 0)
        tokens[1:2] = b"T"
        tokens.flush()
        assert tokens[:5] == b"sTart"
        real = os.stat("tokens")
        assert os.fstat(file.fileno()).st_ino == real.st_ino
        assert file.read(3) == b"sta" and file.write(b"R") == 1 and file.read(1) == b"t"
        assert open("tokens", "rb").read(5) == b"staRt"
        assert os.fstat(file.fileno()).st_ino != real.st_ino
    """)


def test_the_users_temporary_folder_is_seen_and_kept(project):
    project.write("../temporary/staged", "input")
    project.run_unchanged("""
        import os, shutil, tempfile
        folder = os.environ["TMPDIR"]
        assert os.listdir(folder) == ["staged"] and open(folder + "/staged").read() == "input"
        shutil.rmtree(folder)
        os.mkdir(folder)
        assert os.path.dirname(tempfile.mkstemp()[1]) == folder
    """)
    assert project.set_aside() == f"{project.top}/temporary/"


@for_each_user
def test_the_program_that_runs_is_the_one_just_made(project):
    for name in ("stale", "removed"):
        project.write(name, "#!/bin/sh\necho old").chmod(0o755)
    project.write("plain", "#!/bin/sh\necho real $0")
    project.write("uses-new", "#!bin/shell -e\necho $0 $1").chmod(0o755)
    script = """
        import subprocess
        subprocess.run('''
            rm stale removed; cp /bin/echo stale; ./stale new
            ./removed 2>/dev/null || echo $?
            chmod +x plain; ./plain
            mkdir bin; ln -s /bin/sh bin/shell; ./uses-new word
            printf '#!/usr/bin/env sh\\\\necho $0 $#' > bin/tool
            bin/tool 2>/dev/null || echo $?
            chmod +x bin/tool; PATH=bin:$PATH tool $(seq 3000); echo
            cp /bin/readlink bin; bin/readlink /proc/self/exe
        ''', shell=True, check=True)
    """
    lines = project.run_unchanged(script).split("\n")
    assert [line for line in lines if line] == [
        "new",
        "127",
        "real ./plain",
        "./uses-new word",
        "126",
        "bin/tool 3000",
        f"{project.folder}/bin/readlink",
    ]


@for_each_user
def test_pipes_and_sockets_work_in_a_new_folder(project):
    project.run_unchanged("""
        import os, pytest, socket, subprocess
        os.mkdir("run")
        os.mkfifo("run/pipe")
        writer = subprocess.Popen("echo through > run/pipe", shell=True)
        assert open("run/pipe").read() == "through\\n"

        longest = os.path.abspath("run/s").ljust(107, "s")
        server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
        server.bind(longest)
        server.listen()
        pytest.raises(OSError, socket.socket(socket.AF_UNIX).bind, longest)
        client.connect(longest)
        client.send(b"up")
        assert server.accept()[0].recv(9) == b"up"
        assert server.getsockname() == client.getpeername() == longest
        os.remove(longest)
        pytest.raises(FileNotFoundError, socket.socket(socket.AF_UNIX).connect, longest)

        box = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        box.bind("box")
        box.sendto(b"a", "box"), box.sendmsg([b"b"], [], 0, "box")
        assert box.recv(9) + box.recv(9) == b"ab"
    """)


def test_a_new_working_folder_is_not_really_made(project):
    project.write("data", "real")
    project.run_unchanged(f"""
        import os, subprocess
        os.umask(0o077)
        os.mkdir("out")
        os.chdir("out")
        open("own", "w").close()
        assert os.stat(".").st_mode & 0o777 == 0o700 and os.stat("own").st_mode & 0o777 == 0o600
        assert os.getcwd() == os.readlink("/proc/self/cwd") == "{project.folder}/out"
        assert subprocess.check_output("cat ../data; ls", shell=True) == b"realown\\n"
    """)


@pytest.mark.parametrize(
    "script",
    [
        "os.mkdir('out'); os.chdir('out'); open('../rows')",
        "os.symlink('rows', 'link'); open('link')",
    ],
)
def test_a_file_that_is_read_by_way_of_a_new_path_is_an_input(project, script):
    project.write("rows", "1")
    project.run(f"import os; {script}")
    assert "rows" not in project("report", status=None)
    project.write("rows", "22")
    assert "rows" in project("report", status=None)


def test_threads_and_children_that_are_killed_in_a_call_stop_nothing(project):
    project.run_unchanged("""
        import os, signal, threading, time
        def churn():
            while True:
                open(f"new-{threading.get_ident()}", "w").close()
        for round in range(20):
            if (child := os.fork()) == 0:
                for _ in range(3):
                    threading.Thread(target=churn).start()
                time.sleep(0.005)
                os.execv("/bin/true", ["true"]) if round % 2 else os.kill(os.getpid(), signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == (0 if round % 2 else signal.SIGKILL)
    """)
