"""Gzip, pipes and mappings, on files large enough for the background threads."""

import gzip
import os
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command_support import (
    command_line,
    in_empty_folder,  # noqa: F401
    noise,
    patch,
    refuse,
    save,
    save_field,
    succeed,
    voxels,
    warp,
)

LARGE = (96, 80, 70)
BLOCK_BYTES = 2**19  # in which outputs are compressed
BUFFER_BYTES = 2**18  # in which gzip files are read, after their first 10 bytes


def inflate_one_member(path):
    inflater = zlib.decompressobj(wbits=31)
    plain = inflater.decompress(Path(path).read_bytes())
    assert inflater.eof
    assert inflater.unused_data == b""
    return plain


@pytest.mark.parametrize("shape", [(3, 2, 2), (*LARGE, 9), (8, (2 * BLOCK_BYTES - 352) // 32)])
def test_gzip_output_is_one_member_at_any_thread_count(shape):
    save("in.nii", np.rint(20 * noise(shape)))
    succeed("warp in.nii plain.nii")
    for threads in (1, 2, 7):
        succeed(f"warp in.nii {threads}.nii.gz --threads {threads}")
        assert Path(f"{threads}.nii.gz").read_bytes() == Path("1.nii.gz").read_bytes()
    assert inflate_one_member("1.nii.gz") == Path("plain.nii").read_bytes()
    assert_array_equal(voxels("plain.nii"), voxels("in.nii"))


def test_voxels_that_do_not_compress():
    save("in.nii", np.random.default_rng(0).integers(0, 256, (*LARGE, 3), np.uint8))
    succeed("warp in.nii out.nii.gz --dtype uint8")
    assert inflate_one_member("out.nii.gz")[352:] == Path("in.nii").read_bytes()[352:]


def member_with_every_field(plain, name=b"a.nii"):
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\3\0abc" + name + b"\0a comment\0"
    return header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + gzip.compress(plain, 1)[10:]


@pytest.mark.parametrize("padding", [b"", bytes(1000), b"not gzip", b"\x1f"])
def test_several_members_and_padding(padding):
    data = save("in.nii", noise((40, 40, 50)))
    plain = Path("in.nii").read_bytes()
    members = [gzip.compress(part, 1) for part in (plain[:100], b"", plain[100:5001])]
    members.append(member_with_every_field(plain[5001:]))
    Path("in.nii").write_bytes(b"".join(members) + padding)
    assert_array_equal(warp(), data)


def test_a_buffer_may_end_anywhere_between_two_members():
    data = save("in.nii", noise())
    plain = Path("in.nii").read_bytes()
    shortest = len(member_with_every_field(plain[:2000], b""))
    for excess in range(-32, 12):
        name = b"n" * (10 + BUFFER_BYTES + excess - shortest)
        members = member_with_every_field(plain[:2000], name), member_with_every_field(plain[2000:])
        Path("in.nii").write_bytes(b"".join(members))
        assert_array_equal(warp("--threads 1"), data)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
@pytest.mark.parametrize(("dtype", "order"), [("f4", "<"), ("f4", ">"), ("i2", ">"), ("i1", "<")])
def test_a_series_of_several_batches(dtype, order, name, threads):
    data = (np.arange(np.prod(LARGE) * 5) % 127).astype(dtype).reshape(*LARGE, 5, order="F")
    save(name, data, order=order)
    assert_array_equal(warp(f"--threads {threads}", name), data)
    assert_array_equal(warp(f"--threads {threads} --labels --order 0 --dtype uint16", name), data)


def test_voxels_at_an_odd_offset():
    data = save("in.nii", noise(LARGE))
    plain = Path("in.nii").read_bytes()
    Path("in.nii").write_bytes(plain[:352] + b"\0" + plain[352:])
    patch("in.nii", vox_offset=353)
    assert_array_equal(warp(), data)


def test_a_mapped_input_is_not_changed():
    save("in.nii", noise(LARGE))
    before = Path("in.nii").read_bytes()
    succeed("resize in.nii out.nii --shape 97,80,70 --order 3")
    assert Path("in.nii").read_bytes() == before


@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
def test_a_pipe(name):
    data = save(name, noise((*LARGE, 3)))
    words = command_line("warp /dev/stdin out.nii")
    subprocess.run(words, input=Path(name).read_bytes(), check=True)
    assert_array_equal(voxels("out.nii"), data)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "words", ["warp bad.nii.gz out.nii.gz", "warp in.nii out.nii --like bad.nii.gz"]
)
def test_damage_at_the_end_of_a_series_leaves_no_output(words, threads):
    save("in.nii", noise())
    save("bad.nii.gz", np.ones((*LARGE, 5), np.float32))
    packed = Path("bad.nii.gz").read_bytes()
    for spoilt, cause in [
        (packed[:-1], "truncated"),
        (packed[:-8] + bytes(4) + packed[-4:], "corrupt"),
        (packed[:-4] + bytes(4), "corrupt"),
        (packed + packed[:20], "truncated"),
    ]:
        Path("bad.nii.gz").write_bytes(spoilt)
        refuse(f"{words} --threads {threads}", f"bad.nii.gz: {cause}")


@pytest.mark.parametrize("change", ["cut", "replaced"])
def test_an_input_that_changes_while_it_is_in_use(change):
    data = save("in.nii", noise(LARGE))
    save_field("u.nii", np.zeros((*LARGE, 3), np.float32))
    field = Path("u.nii").read_bytes()
    words = command_line("warp in.nii out.nii --field /dev/stdin --threads 2")
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(field[:-1000])  # more than a pipe holds, so the command has begun
        process.stdin.flush()
        if change == "cut":
            os.truncate("in.nii", 5000)
        else:
            Path("u.nii").replace("in.nii")
        try:
            message = process.communicate(field[-1000:], timeout=30)[1].decode()
        finally:
            process.kill()
    if change == "cut":
        assert process.returncode == 1
        assert "in.nii: truncated" in message
        assert not Path("out.nii").exists()
    else:
        assert_array_equal(voxels("out.nii"), data)
