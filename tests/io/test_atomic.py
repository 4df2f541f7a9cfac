import errno

import pytest

from shapesight.io.atomic import WriteError, atomic_path, write_text


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), WriteError),
        (FileNotFoundError(errno.ENOENT, "No such file", "some/input.png"), FileNotFoundError),
    ],
)
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path, failure, raised):
    target = tmp_path / "new" / "a.txt"
    write_text(target, "earlier")
    with pytest.raises(raised), atomic_path(target) as draft:
        draft.write_text("half")
        raise failure
    assert [path.read_text() for path in target.parent.iterdir()] == ["earlier"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WriteError, match=r"a\.txt: cannot be written"):
        write_text(tmp_path / "file" / "a.txt", "")
