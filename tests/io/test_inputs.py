import os
from pathlib import Path

import pytest

from shapesight.core.errors import InputError, UsageError
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import output_folder
from shapesight.io.pictures import open_pictures


@pytest.fixture
def touch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return make


def stems(*sources, **options):
    return [each.stem.as_posix() for each in find_inputs(sources, **options)]


def test_folders_are_searched_in_depth_and_natural_order(touch):
    touch("in/b/图 é.png", "in/a10.png", "in/A2.JPG", "in/a1.v2.tif", "in/notes.txt")
    assert stems("in") == ["a1.v2", "A2", "a10", "b/图 é"]
    assert find_inputs("in")[0].path == Path("in/a1.v2.tif")
    assert find_inputs("in")[0].output("out", ".png") == Path("out/a1.v2.png")


def test_hidden_files_and_the_output_are_skipped(touch):
    touch("in/a.png", "in/._a.png", "in/.cache/b.png", "in/out/c.png", "in/__MACOSX/a.png")
    assert stems("in", skip=Path("in/out").absolute()) == ["a"]


def test_a_file_named_outright_always_counts_and_counts_once(touch):
    touch("in/a.png", "in/.scan")
    assert len(stems("in/.scan", "in", "in/../in/a.png")) == 2


def test_no_two_inputs_share_an_output(touch):
    touch("x/a.png", "y/a.png", "x/a.jpg", "x/a.png.tif", "x/B.png", "x/b.png")
    found = stems("x", "y")
    assert len({stem.lower() for stem in found}) == 6
    assert "y/a" in found


def test_a_link_back_up_is_not_followed(touch):
    touch("in/sub/a.png")
    Path("in/sub/up").symlink_to("..")
    assert stems("in") == ["sub/a"]


@pytest.mark.parametrize(("source", "cause"), [("gone", "gone: no such file"), ("in", "no pictures in in")])
def test_nothing_to_read_is_wrong_usage(touch, source, cause):
    touch("in/notes.txt")
    with pytest.raises(UsageError, match=cause):
        find_inputs(source)


def test_links_add_no_picture_twice_and_none_from_above(touch):
    touch("in/run/a.png", "beside.png", "elsewhere/b.png")
    links = {"in/latest": "run", "in/me": "me", "in/up": "..", "in/x": "../elsewhere", "in/y": "../elsewhere"}
    for link, target in links.items():
        Path(link).symlink_to(target)
    assert stems("in") == ["run/a", "x/b"]


def test_a_pipe_is_no_picture_but_a_broken_link_is_a_lost_one(touch):
    touch("in/a.png")
    os.mkfifo("in/pipe.png")
    Path("in/lost.png").symlink_to("gone.png")
    assert stems("in") == ["a", "lost"]
    with pytest.raises(InputError, match=r"pipe\.png: is a pipe"):
        open_pictures(find_inputs("in/pipe.png")[0].path)


def test_a_folder_that_cannot_be_listed_costs_only_itself(touch, monkeypatch):
    touch("in/a.png", "in/locked/b.png")
    listdir = os.listdir

    def refusing(folder):
        if Path(folder).name == "locked":
            raise PermissionError(13, "Permission denied")
        return listdir(folder)

    monkeypatch.setattr(os, "listdir", refusing)
    assert stems("in") == ["a", "locked"]


def test_the_outputs_of_an_earlier_run_are_no_inputs_unless_asked_for(touch):
    touch("a.png")
    with output_folder("first", "scan") as out:
        out.path("chips/a/1.png").write_bytes(b"chip")
    touch("first/mine.png")
    assert stems(".") == ["a", "first/mine"]
    assert stems("first/chips") == ["a/1"]


def test_videos_count_only_where_there_are_no_still_pictures(touch):
    touch("phone/a.jpg", "phone/a.MOV", "films/b.mp4")
    assert stems("phone", "films") == ["a", "b"]
    assert len(stems("phone", "phone/a.MOV")) == 2
