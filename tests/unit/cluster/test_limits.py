"""What is beyond a limit is refused within 512 MiB. tests/bench/refusals.py has the times."""

import pytest

from tests.unit.cluster.oversized import FILES, MIB, deep_folder, run_capped


@pytest.mark.parametrize("name", FILES)
def test_an_oversized_file_is_refused(tmp_path, name):
    make, complaint = FILES[name]
    (path := tmp_path / "input").write_bytes(make())
    done = run_capped("explain", "-f", path)
    assert done.returncode == 2 and complaint in done.stderr.decode() and str(path) in done.stderr.decode()


@pytest.mark.parametrize(
    "name", ["tar with a huge name", "zip that unpacks to too much", "gzip of one document"]
)
def test_so_is_one_in_a_pipe(name):
    make, complaint = FILES[name]
    done = run_capped("explain", "-f", "-", input=make())
    assert done.returncode == 2 and complaint in done.stderr.decode()


@pytest.mark.parametrize("command", ["explain", "needs"])
def test_a_document_of_wide_characters_is_refused_before_it_is_decoded(command):
    line = "🙂".encode() + b"a" * MIB
    done = run_capped(command, "-f", "-", input=line * 130)
    assert done.returncode == 2 and b"limit of 128 MiB" in done.stderr


@pytest.mark.parametrize("command", ["explain", "needs"])
def test_a_deep_folder_is_refused(tmp_path, command):
    remove = deep_folder(tmp_path)
    done = run_capped(command, "-f", tmp_path)
    remove()
    assert done.returncode == 2 and b"deeper than the limit of 100 levels" in done.stderr
