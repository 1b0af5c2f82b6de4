import csv
import errno
from pathlib import Path

import pytest

from hdabench import InputError
from hdabench.output import csv_text, require_writable, write_text


def through_csv(cell):
    return next(csv.reader([csv_text([[cell]])]))[0]


@pytest.mark.parametrize("cell", ["+1", "-1", "-", "-1.0e+00", "-0,5", "007", "a=b", "émeu"])
def test_plain_text_is_unchanged(cell):
    assert through_csv(cell) == cell


@pytest.mark.parametrize("cell", ["=1", "+A1", "-1+2", "-e1", "@SUM(A1)", "\t=1", "-1\n+A1"])
def test_formulas_become_text(cell):
    assert through_csv(cell) == f"'{cell}"


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text("ha")
        raise OSError(errno.ENOSPC, "No space left on device")

    output = tmp_path / "out.csv"
    write_text(output, "earlier")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(InputError, match="No space left"):
        write_text(output, "half")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_links_and_permissions_are_kept(tmp_path):
    file, link = tmp_path / "file.csv", tmp_path / "link.csv"
    file.touch(0o600)
    link.symlink_to(file)
    mode = file.stat().st_mode
    with pytest.raises(InputError, match="also an input"):
        require_writable(link, [file])
    write_text(link, "new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode) == (True, "new", mode)
