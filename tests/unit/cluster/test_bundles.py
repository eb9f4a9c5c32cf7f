"""Folders and archives give the answer that their text gives, within the limits of its unpacked size."""

import gzip
import io
import json
import lzma
import os
import sys
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.explain import samples
from volready.agent.cli import main
from volready.agent.cluster.pasted import lines
from volready.agent.common import archives
from volready.agent.common.errors import UsageError

FILES = {
    "a/pod.txt": samples.GLUSTER_POD.encode("utf-16"),
    "a/volume.yaml": samples.GLUSTER_VOLUME_YAML.encode(),
    "b/empty.log": b"",
    "b/kubelet.log.gz": gzip.compress(samples.GLUSTER_LOG.encode()),
    "core": b"\x7fELF\x02\x01\x01\0\0\0\n" + samples.failed(samples.NO_RBD).encode(),
}


def tar(files, mode="w:gz"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, data in files.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


PACKINGS = {
    "tgz": tar,
    "tar": lambda files: tar(files, "w"),
    "txz": lambda files: tar(files, "w:xz"),
    "zip": zipped,
    "zip-in-tgz": lambda files: tar({"nodes/n1.zip": zipped(files)}),
}


@pytest.fixture
def run(tmp_path, capsys):
    def run(data, path=None):
        if data is not None:
            (path := tmp_path / "bundle").write_bytes(data)
        status = main(["explain", "-f", str(path), "-o", "json"])
        output = capsys.readouterr()
        return json.loads(output.out) if status == 0 else output.err

    return run


@pytest.mark.parametrize("packing", PACKINGS)
def test_an_archive_gives_the_causes_of_its_text_and_leaves_no_file(run, packing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = run(PACKINGS[packing](FILES))
    assert report["causes"] == run(samples.MISPLACED_ENDPOINTS.encode())["causes"]
    assert [note.rpartition(":")[2] for note in report["notes"]] == ["core."]
    assert os.listdir(tmp_path) == ["bundle"]


@pytest.mark.parametrize("packing", PACKINGS)
def test_an_archive_can_be_piped(run, packing, monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, PACKINGS[packing](FILES))
    os.close(writer)
    with open(reader) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert run(None, "-")["causes"][0]["subject"] == "Endpoints docs/bricks"


def test_a_folder_is_read_without_its_links_and_pipes(run, tmp_path):
    for name, data in FILES.items():
        (path := tmp_path / "dump" / name).parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(data)
    (tmp_path / "outside").write_text(samples.TWO_RBD_VOLUMES)
    (tmp_path / "dump/link").symlink_to(tmp_path / "outside")
    (tmp_path / "dump/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "dump/pipe")
    assert run(None, tmp_path / "dump")["causes"] == run(samples.MISPLACED_ENDPOINTS.encode())["causes"]


@pytest.mark.parametrize("packing", PACKINGS)
def test_the_limits_are_on_all_that_is_unpacked(run, packing, monkeypatch):
    packed = PACKINGS[packing]({f"{n}.log": (b"x" * 999 + b"\n") * 40 for n in range(9)})
    assert "causes" in run(packed)
    with monkeypatch.context() as patch:
        patch.setattr(lines, "MAX_INPUT", 200_000)
        assert "larger than the limit" in run(packed)
    monkeypatch.setattr(archives, "MAX_FILES", 5)
    assert "more than the limit of 5 files" in run(packed)


def test_endless_packing_is_skipped(run):
    data = samples.TWO_RBD_VOLUMES.encode()
    for _ in range(10):
        data = gzip.compress(data)
    assert "Not read as text" in run(data)["notes"][0]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(PACKINGS)), st.integers(0, 1500), st.binary(max_size=4), st.booleans())
def test_a_damaged_archive_is_read_or_refused_by_name(tmp_path_factory, packing, place, noise, is_cut):
    data = PACKINGS[packing](FILES)
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(data[:place] + noise + (b"" if is_cut else data[place + len(noise) :]))
    try:
        said = [name for name, file in archives.Bundle(str(path), 10**6) if file.read()]
    except UsageError as error:
        said = [str(error)]
    assert all(each.startswith(str(path)) for each in said)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("length", [60, 200, 300, 1024 + 100, 1024 + 511, 1024, 1024 + 512, 2048])
def test_a_tar_that_is_cut_anywhere_is_refused(run, pack, length):
    whole = tar({"a.log": b"one\n", "b.log": b"two\n"}, "w")
    assert "causes" in run(pack(whole))
    assert "cut short" in run(pack(whole[:length]))


def test_so_is_one_with_a_damaged_header(run):
    whole = tar({"a.log": b"one\n", "b.log": b"two\n"}, "w")
    assert "a header is damaged" in run(whole.replace(b"b.log", b"c.log"))


@pytest.mark.parametrize("packing", ["tgz", "txz"])
def test_so_is_one_that_lacks_only_its_checksum(run, packing):
    assert "cut short" in run(PACKINGS[packing](FILES)[:-3])


def test_a_second_tar_behind_the_first_gets_a_note(run):
    assert "what follows the end" in run(tar({"a": b"one"}, "w") + tar({"b": b"two"}, "w"))["notes"][0]


def test_a_long_name_is_no_fault(run):
    assert run(tar({"a/" * 2000 + "b": samples.TWO_RBD_VOLUMES.encode()}))["causes"][0]["subject"] == "rbd"


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_packed_parts_that_are_joined_are_all_read(run, pack):
    text = samples.TWO_RBD_VOLUMES.encode()
    assert run(pack(text[:100]) + bytes(8) + pack(text[100:]) + bytes(4)) == run(text)
