import os
import subprocess
import sys

import pytest

from urbanzones.io.atomic import drafting, replacing


def test_the_next_save_clears_up_after_a_killed_one(tmp_path):
    script = """if True:
        import os, pathlib, sys
        from urbanzones.io.atomic import replacing
        with replacing(pathlib.Path(sys.argv[1])):
            os._exit(0)"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a"], check=True)
    assert len(list(tmp_path.iterdir())) == 1
    (tmp_path / ".urbanzones-my-notes/notes").mkdir(parents=True)
    with replacing(tmp_path / "b"):
        pass
    assert {path.name for path in tmp_path.iterdir()} == {"b", ".urbanzones-my-notes"}


def test_a_save_leaves_a_running_one_alone(tmp_path):
    with replacing(tmp_path / "a") as first, replacing(tmp_path / "b") as second:
        first.write(b"a")
        second.write(b"b")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"a", "b": b"b"}


def test_a_draft_lies_in_a_folder_with_ordinary_permissions(tmp_path):
    """On Windows, Python turns the mode 0o700 into an ACL that the folder's files inherit."""
    (tmp_path / "plain").mkdir()
    with drafting(tmp_path / "a", tmp_path) as draft:
        assert draft.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_private_file_is_private_while_it_is_written(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    with replacing(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
    assert path.stat().st_mode & 0o777 == 0o600
