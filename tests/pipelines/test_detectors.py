import json
import subprocess
import sys

import pytest
from busy import MIXED, annotate, scene
from grey import picture
from scanning import run, save, table

import shapesight as ss

DRAWN = scene(MIXED)
TRAY = picture(DRAWN.figures, DRAWN.image.shape[:2]).round().astype("uint8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A plain picture and then a busy one, with a mark on each and a model of the second."""
    folder = tmp_path_factory.mktemp("batch")
    x, y = DRAWN.clicks("bean")[0]
    for name, image in ("a", TRAY), ("b", DRAWN.image):
        save(folder / "images" / f"{name}.png", image)
        (folder / f"{name}.csv").write_text(f"image,x,y\nimages/{name}.png,{x},{y}\n")
    ss.teach(output=folder / "b.model", like=folder / "b.csv")
    return folder


@pytest.fixture
def no_weights(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("SHAPESIGHT_WEIGHTS", str(tmp_path_factory.mktemp("empty")))


def scan(images, output, *options, status=0):
    return run("scan", images, "-o", output, "--no-report", *options, status=status)


def recorded(output):
    return json.loads((output / "run.json").read_text())["detector"]


def python(folder, *arguments):
    """Run a new process, since this one keeps the networks that it has loaded."""
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), " ".join(done.stderr.split())


def test_a_plain_picture_needs_no_network_even_with_marks(folder, no_weights):
    program = (
        "import sys, shapesight as ss\n"
        "print(len(ss.scan('images/a.png')), len(ss.scan('images/a.png', like='a.csv')))\n"
        "print(*{'onnxruntime', 'huggingface_hub'} & set(sys.modules))"
    )
    assert python(folder, "-c", program) == (["12", "6"], "")


def test_without_weights_the_whole_batch_is_classic_until_they_come(
    folder, tmp_path, no_weights, monkeypatch
):
    images, out = folder / "images", tmp_path / "out"
    printed, warned = python(folder, "-m", "shapesight", "scan", images, "-o", out, "--no-report")
    scan(images, tmp_path / "classic", "--detector", "classic")
    assert "classic detector is used" in " ".join([*printed, warned])
    assert recorded(out) == "classic"
    assert table(out).equals(table(tmp_path / "classic"))

    monkeypatch.undo()
    assert not ss.scan_files(images, out).resumed
    assert (recorded(out), len(table(out))) == ("auto", 24)


def test_without_weights_a_generator_is_scanned_whole_and_marks_still_guide(folder, no_weights):
    program = (
        "import pathlib, shapesight as ss\n"
        "print(ss.scan_files(pathlib.Path('images').glob('*.png'), 'out').pictures)\n"
        "print(len(ss.find('images/b.png', like='b.csv')))"
    )
    printed, warned = python(folder, "-c", program)
    assert printed == ["2", "6"]
    assert "classic detector is used" in warned and "SHAPESIGHT_WEIGHTS" in warned


def test_without_weights_a_model_that_needs_them_fails_clearly(folder, tmp_path, no_weights):
    said = scan(folder / "images", tmp_path / "out", "--model", folder / "b.model", status=1)
    assert "shapesight weights DIR" in " ".join(said.split())
    assert not (tmp_path / "out" / "objects.csv").exists()


def test_without_weights_boxes_teach_the_classic_detector(tmp_path, no_weights, caplog):
    images, truth = annotate(tmp_path, [DRAWN], "bean")
    model = ss.teach(images, truth=truth)
    assert model.detector is None and model.scorer.names == ("bean",)
    assert "classic detector is taught" in caplog.text


def test_choices_that_do_not_go_together_are_refused(folder):
    for options, cause in [
        ({"detector": "sam"}, "auto or classic"),
        ({"like": [(30, 30)], "threshold": 100}, "threshold"),
        ({"detector": "classic", "model": folder / "b.model"}, "pretrained networks"),
    ]:
        with pytest.raises(ss.UsageError, match=cause):
            ss.find(DRAWN.image, **options)
    with pytest.raises(ss.UsageError, match="several pictures"):
        ss.scan([TRAY, TRAY], like=[(30, 30)])
