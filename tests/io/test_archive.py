import io
import zipfile

import numpy as np
import pytest

from shapesight.core.errors import InputError
from shapesight.io import guards
from shapesight.io.archive import read_archive, write_archive

ONE_ARRAY = '{"a": {"$array": "0.npy"}}'


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("compress", [True, False])
def test_nested_content_comes_back_and_is_saved_the_same_way_twice(tmp_path, compress):
    content = {
        "version": np.int64(1),
        "parts": [{"points": np.arange(6, dtype=">f4").reshape(2, 3).T, "none": np.zeros((0, 2), bool)}],
        "names": np.array(["nut", "图"], object),
    }
    for name in "ab":
        write_archive(tmp_path / name, content, compress=compress)
    loaded = read_archive(tmp_path / "a")
    np.testing.assert_equal(loaded, content)
    points = loaded["parts"][0]["points"]
    assert points.dtype.isnative and points.flags.c_contiguous and points.flags.writeable
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"content.json": "[]"},
        {"content.json": "[" * 100_000},
        {"content.json": ONE_ARRAY},
        {"content.json": ONE_ARRAY, "0.npy": npy(np.array([{}], object))},
        {
            "content.json": ONE_ARRAY,
            "0.npy": npy(np.zeros(1)).replace(b"(1,), }         ", b"(9999999999,), }"),
        },
    ],
)
def test_foreign_content_and_pickles_are_refused(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "a.model", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    with pytest.raises(InputError, match=r"a\.model: not a shapesight model, or a damaged one"):
        read_archive(tmp_path / "a.model", "model")


def test_a_small_file_with_a_huge_document_is_refused_unparsed(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.json", '{"a": [' + "[]," * 3_000_000 + "[]]}")
    with pytest.raises(InputError, match="too large"):
        read_archive(tmp_path / "a")


def test_one_changed_value_is_noticed(tmp_path):
    write_archive(tmp_path / "a", {"a": np.full(9000, 7, np.uint8)}, compress=False)
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes().replace(b"\7\7\7\7", b"\7\7\7\6", 1))
    with pytest.raises(InputError, match="damaged"):
        read_archive(tmp_path / "a")


def test_an_archive_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    write_archive(tmp_path / "a", {"a": np.zeros(1000)})
    monkeypatch.setattr(guards, "MAX_BYTES_AT_ONCE", 5000)
    with pytest.raises(InputError, match="the limit is"):
        read_archive(tmp_path / "a")
