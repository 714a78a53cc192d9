"""Changes the files below the working folder at random, and prints all that a script can see."""

# ruff: noqa: PTH102, PTH115, PTH123, PTH208, PTH211
import errno
import os
import random
import shutil
import stat
import sys

NAMES = "abc"


def write(path, mode, text):
    with open(path, mode) as file:
        file.write(text)


def read(path):
    with open(path) as file:
        return file.read()


def describe(path):
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        entries = sorted((each.name, each.is_symlink()) for each in os.scandir(path))
        return {entry: describe(f"{path}/{entry[0]}") for entry in entries}
    if stat.S_ISLNK(status.st_mode):
        return "-> " + os.readlink(path)
    return status.st_size, oct(status.st_mode), read(path)


def through_descriptor(folder, name):
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.close(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=descriptor))
        return sorted(os.listdir(descriptor)), sorted(os.listdir(descriptor))
    finally:
        os.close(descriptor)


def fill(folder, chance, depth=3):
    os.mkdir(folder)
    for name in NAMES:
        path, kind = f"{folder}/{name}", chance.random()
        if kind < 0.55 and depth > 1:
            fill(path, chance, depth - 1)
        elif kind < 0.8:
            write(path, "w", f"the real {path}")
        elif kind < 0.9:
            os.symlink(chance.choice(NAMES), path)


def change(folder, chance):
    one, two = ("/".join([folder, *chance.choices(NAMES, k=chance.randint(1, 3))]) for _ in "12")
    name, text = chance.choice(NAMES), str(chance.randrange(1000))
    function, *arguments = chance.choice(
        [
            *[(write, one, mode, text) for mode in ("w", "a", "r+", "x")],
            *[(each, one) for each in (os.mkdir, os.rmdir, os.unlink, shutil.rmtree)],
            *[(each, one) for each in (read, describe, os.path.exists, os.path.isdir)],
            *[(each, one, two) for each in (os.rename, os.rename, os.rename, os.link)],
            (os.path.exists, f"{one}/../{name}/"),
            (os.symlink, name, one),
            (os.truncate, one, chance.randrange(20)),
            (os.chmod, one, 0o700),
            (through_descriptor, one, name),
        ]
    )
    try:
        result = function(*arguments)
    except OSError as error:
        # Of several faults in a call with two paths, the kernel may name another.
        result = "fails" if two in arguments else errno.errorcode.get(error.errno)
    print(function.__name__, *arguments, result)


for seed in range(60):
    chance = random.Random(seed)
    if sys.argv[1:] == ["fill"]:
        fill(str(seed), chance)
        continue
    for _ in range(80):
        change(str(seed), chance)
    print(describe(str(seed)))
