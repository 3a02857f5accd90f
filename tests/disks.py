"""Disks that misbehave as users' disks do: they fill up, and other programs hold their files."""

import contextlib
import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def files(folder, pattern="*"):
    """Return the bytes of every file under a folder."""
    found = (path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def link(path, target):
    """Make a symbolic link, or skip the test."""
    with contextlib.suppress(OSError):
        path.symlink_to(target, target_is_directory=target.is_dir())
    if not path.is_symlink():
        pytest.skip("this user may not make symbolic links")


def refusal(path, winerror):
    error = PermissionError(errno.EACCES, "Access is denied", os.fspath(path))
    error.winerror = winerror
    return error


@contextlib.contextmanager
def denying(refuse, calls=("rename", "replace", "unlink")):
    """Make calls of `os` fail with the error that `refuse(path)` returns for any of their paths."""

    def guarded(call):
        def run(*arguments, **options):
            paths = [Path(each) for each in arguments if isinstance(each, str | Path)]
            if options.get("dir_fd") is not None:
                paths = [Path(f"/proc/self/fd/{options['dir_fd']}").resolve() / paths[0]]
            if error := next(filter(None, map(refuse, paths)), None):
                raise error
            return call(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for name in calls:
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield


def read_only(folder):
    """Refuse new folders in a folder. Its permissions would stop neither root nor Windows."""
    return denying(lambda path: path.parent == folder and refusal(path, 5), ["mkdir"])


def held_open(file):
    """Hold a file as Excel or QGIS does. Other systems than Windows imitate its refusals."""
    if sys.platform == "win32":
        return file.open("rb")
    return denying(
        lambda path: file.is_relative_to(path) and refusal(path, 32 if path == file else 5)
    )


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder

    def leave(self, free):
        """Fill the disk until so many bytes are free."""
        ballast = self.folder / "ballast"
        ballast.write_bytes(b"")
        ballast.write_bytes(bytes(max(0, shutil.disk_usage(self.folder).free - free)))


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 16 MB."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk needs Linux and the right to mount")
    yield SmallDisk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)
