"""How output files appear: their names, their permissions, and what a signal leaves."""

import os
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command_support import (
    SHAPE,
    command_line,
    in_empty_folder,  # noqa: F401
    noise,
    refuse,
    run,
    save,
    save_shift,
    succeed,
    voxels,
)

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"


@pytest.fixture(autouse=True)
def an_input(in_empty_folder):  # noqa: F811
    save("in.nii", noise())


def mode(path):
    return Path(path).stat().st_mode & 0o777


def set_acl(path, name, rights):
    """The rights of the owner, and of group 4321. The file's own group may read; others nothing."""
    entries = [(1, rights, -1), (4, 4, -1), (8, rights, 4321), (16, rights, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, name, acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    return acl


def test_output_may_replace_the_input_and_keeps_its_permissions():
    data = save("in.nii", noise((*SHAPE, 3)), np.eye(4))
    Path("in.nii").chmod(0o640)
    save_shift("a.txt", (1, 0, 0))
    succeed("warp in.nii in.nii --affine a.txt")
    assert_array_equal(voxels("in.nii")[:-1], data[1:])
    assert mode("in.nii") == 0o640
    assert sorted(os.listdir()) == ["a.txt", "in.nii"]


def test_a_replaced_file_keeps_its_group():
    groups = {4321} if os.getuid() == 0 else set(os.getgroups()) - {os.getgid()}
    if not groups:
        pytest.skip("the user is in only one group")
    os.chown("in.nii", -1, min(groups))
    succeed("denoise in.nii in.nii")
    assert Path("in.nii").stat().st_gid == min(groups)


def test_a_new_file_follows_the_umask_or_the_folder():
    assert run("warp in.nii out.nii", umask=0o027).returncode == 0
    assert mode("out.nii") == 0o640
    set_acl(".", DEFAULT, 7)
    assert run("warp in.nii out.hdr --png p.png", umask=0o077).returncode == 0
    Path("usual").touch()
    for name in ("out.hdr", "out.img", "p.png"):
        assert mode(name) == 0o660
        assert os.getxattr(name, ACCESS) == os.getxattr("usual", ACCESS)


def test_a_replaced_file_keeps_its_acl_or_its_lack_of_one():
    Path("out.nii").touch()
    acl = set_acl("out.nii", ACCESS, 6)
    set_acl(".", DEFAULT, 7)
    succeed("warp in.nii out.nii")
    assert os.getxattr("out.nii", ACCESS) == acl
    succeed("warp in.nii in.nii")
    assert ACCESS not in os.listxattr("in.nii")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("new.nii", "new.nii"),
        ("new.nii", "./new.nii"),
        ("new.nii", "folder/../new.nii"),
        ("folder/new.nii", "alias/new.nii"),
        ("folder/dangling.nii", "new.nii"),
        ("old.nii", "soft.nii"),
        ("old.nii", "hard.nii"),
        ("new.hdr", "./new.img"),
    ],
)
def test_two_names_for_one_output(first, second):
    Path("folder").mkdir()
    Path("alias").symlink_to("folder")
    Path("folder/dangling.nii").symlink_to("../new.nii")
    Path("old.nii").touch()
    Path("soft.nii").symlink_to("old.nii")
    os.link("old.nii", "hard.nii")
    refuse(f"register in.nii in.nii --field {first} --warped {second}", "two outputs", code=2)


def has_unnamed_files():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_file(number):
    if number == signal.SIGKILL and not has_unnamed_files():
        pytest.skip("this file system has no O_TMPFILE")
    save("in.nii", noise((64, 64, 32, 4)))
    words = ["env", "--default-signal", *command_line("warp /dev/stdin out.nii --png p.png")]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as process:
        # This is more than a pipe holds, so the outputs are open by the end of it.
        process.stdin.write(Path("in.nii").read_bytes()[:-1000])
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(30) == -number
    assert os.listdir() == ["in.nii"]
