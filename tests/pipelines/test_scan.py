import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scanning import blocks, disc, photo, save, save_batch, table

from shapesight.core.errors import InputError, UsageError
from shapesight.detect import finder
from shapesight.model.file import Model, save_model
from shapesight.pipelines.demo.tray import draw_tray, save_examples
from shapesight.pipelines.naming import read_examples
from shapesight.pipelines.ribbons import teach_ribbons
from shapesight.pipelines.scan import judging as verdicts
from shapesight.pipelines.scan.run import scan, scan_files


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    save_examples(folder)
    return folder


@pytest.fixture(scope="module")
def tray():
    return draw_tray(3, columns=7, rows=3)


def rows_of(objects, tray):
    """The row found at each drawn part."""
    found = np.column_stack([objects[name] for name in ("x0", "y0", "x1", "y1")])
    return np.abs(tray.boxes[:, None] - found).max(axis=2).argmin(axis=1)


def test_a_tray_is_found_named_measured_and_its_chipped_washer_flagged(tray, examples):
    objects = scan(tray.image, examples=examples, pixel_size="0.25mm")
    rows = rows_of(objects, tray)
    assert len(objects) == len(tray.names) and list(objects["name"][rows]) == tray.names
    np.testing.assert_allclose(objects["area"][rows], [part.area / 16 for part in tray.polygons], rtol=0.04)
    assert list(np.flatnonzero(objects["odd"])) == [rows[tray.chipped]]
    assert "notch" in objects["odd_reason"][rows[tray.chipped]] and objects.picture is not None


def test_the_library_and_the_command_give_the_same_rows(tray, examples, tmp_path):
    tray.save(tmp_path / "tray.png")
    save_model(Model(library=read_examples(examples)), tmp_path / "parts.model")
    scan_files(tmp_path / "tray.png", tmp_path / "out", model=tmp_path / "parts.model", report=False)
    expected = scan(tmp_path / "tray.png", examples=examples).to_pandas().replace("", np.nan)
    expected["image"] = "tray.png"
    pd.testing.assert_frame_equal(
        table(tmp_path / "out").astype(expected.dtypes), expected, check_dtype=False, rtol=1e-5, atol=1e-3
    )


def test_a_model_can_be_held_upright(tmp_path):
    bar = blocks((20, 50, 100, 70))
    save(tmp_path / "dash/1.png", bar)
    model = Model(library=read_examples(tmp_path))
    assert [scan(bar.T, model=model, upright=upright)["name"].item() for upright in (False, True)] == [
        "dash",
        "unknown",
    ]


def test_complexes_are_written_with_what_they_lack(tmp_path):
    squares = [(10, 10, 30, 30), (70, 10, 90, 30), (10, 50, 30, 70), (120, 80, 140, 100), (60, 70, 80, 90)]
    example = save(tmp_path / "in/1.png", blocks(*squares))
    save(tmp_path / "in/2.png", blocks(*squares[:-1])[::-1, ::-1])
    summary = scan_files(example.parent, tmp_path / "out", complexes=example, pixel_size="1mm")
    assert len(summary.complexes) == 2
    assert list(table(tmp_path / "out", "complexes.csv").missing.isna()) == [True, False]


def test_a_taught_ribbon_can_be_part_of_a_complex(tmp_path):
    size = 200, 300
    roads = [blocks((0, top, 300, top + 5), size=size) for top in (40, 100, 150)]
    ribbons = Model(
        ribbons=teach_ribbons([photo(road, seed) for seed, road in enumerate(roads)], roads, name="road")
    )
    save(tmp_path / "parts/tank/1.png", disc(80, 60, 20))
    save(tmp_path / "a.png", photo(roads[0] | disc(80, 85, 20, size) | disc(220, 160, 20, size)))
    (tmp_path / "rules.toml").write_text(
        '[[complex]]\nname = "depot"\nwithin = "60px"\n'
        'part = [{ name = "tank" }, { name = "road", required = true }]'
    )
    options = {"examples": tmp_path / "parts", "model": ribbons, "complexes": tmp_path / "rules.toml"}
    scan_files(tmp_path / "a.png", tmp_path / "out", **options)
    (depot,) = table(tmp_path / "out", "complexes.csv").itertuples()
    assert "road" in depot.parts and table(tmp_path / "out").set_index("id").x[
        depot.members
    ] == pytest.approx(80, abs=1)


def test_a_shape_that_fits_no_example_is_unknown(tmp_path):
    save(tmp_path / "disc/1.png", disc(80, 60, 30))
    objects = scan(disc(40, 60, 30) | (disc(115, 60, 30) ^ disc(115, 60, 15)), examples=tmp_path)
    assert list(objects["name"]) == ["disc", "unknown"] and objects["runner_up"][1] == "disc"


def test_oddness_is_judged_over_the_whole_batch(tmp_path):
    for index in range(8):
        save(tmp_path / f"{index}.png", disc(80 + index / 7, 60, 30) & ~disc(110, 60, 9 * (index == 5)))
    assert np.isnan(scan(tmp_path / "5.png")["oddness"]).all()
    assert list(np.flatnonzero(scan(tmp_path)["odd"])) == [5]


def test_a_long_batch_is_judged_in_cohorts(tmp_path, monkeypatch):
    paths = save_batch(tmp_path, 8)
    halves = np.concatenate([scan(paths[:4])["oddness"], scan(paths[4:])["oddness"]])
    monkeypatch.setattr(verdicts, "COHORT", 16)
    monkeypatch.setattr(verdicts, "judge", counting := Counting(verdicts.judge))
    np.testing.assert_array_equal(scan(paths)["oddness"], halves)
    assert counting.sizes == [16, 16]


class Counting:
    def __init__(self, judge):
        self.judge, self.sizes = judge, []

    def __call__(self, description, *arguments, **options):
        self.sizes.append(len(description))
        return self.judge(description, *arguments, **options)


def test_good_examples_judge_a_lone_object(tmp_path):
    for index in range(6):
        save(tmp_path / f"{index}.png", disc(80 + index / 5, 60 + index / 7, 30))
    assert not scan(disc(70.3, 55, 30), normal=tmp_path)["odd"].item()
    assert scan(disc(70, 55, 30) & ~disc(100, 55, 9), normal=tmp_path)["odd"].item()


def test_a_picture_gets_the_verdict_of_its_oddest_object(tmp_path):
    for index in range(6):
        save(tmp_path / f"{index}.png", disc(80 + index / 5, 60 + index / 7, 30))
    masks = [disc(70.3, 55, 30), disc(70, 55, 30) & ~disc(100, 55, 9)]
    assert list(scan(masks, normal=tmp_path, false_alarms="5%").images().odd) == [False, True]


def test_look_on_request_tells_checks_from_stripes():
    y, x = np.indices((64, 64))
    cover = disc(32, 32, 22, (64, 64)) > 0
    patterns = [(x // 4 + y // 4) % 2 if at == 5 else (x + at) // 4 % 2 for at in range(16)]
    image = photo(np.hstack([cover * (200 + 55 * each) for each in patterns]))
    plain, looked = (scan(image, look=look) for look in (False, True))
    row = np.argsort(looked["x"])[5]
    assert looked["oddness"].argmax() == row and looked["oddness"][row] > plain["oddness"][row]


def test_a_block_on_the_border_is_closed_flagged_and_not_odd():
    squares = [(10 + 30 * column, 60, 30 + 30 * column, 80) for column in range(5)]
    mask = blocks((40, 0, 60, 8), *squares)
    objects = scan(mask)
    assert objects["perimeter"][0] == pytest.approx(56)
    assert list(objects.flagged("border")) == [True] + [False] * 5 and not objects["odd"].any()
    assert list(scan(mask, exclude_border=True)["id"]) == [1, 2, 3, 4, 5]


def test_a_label_image_keeps_touching_objects_and_tells_their_contacts():
    labels = np.zeros((40, 90), np.uint16)
    labels[10:20, 10:20], labels[10:20, 20:30], labels[10:20, 60:70] = 1, 2, 3
    objects = scan(labels, labels=True, pixel_size="2mm")
    assert list(objects["contacts"]) == [1, 1, 0] and list(objects["neighbour"]) == [2, 1, 2]
    assert list(objects["neighbour_distance"]) == [20, 20, 80]


def test_only_what_the_mask_marks_is_scanned(tmp_path):
    image = photo(disc(40, 60, 15) | disc(120, 60, 15))
    mask = save(tmp_path / "left.png", blocks((0, 0, 80, 120)))
    assert scan(image, mask=mask)["x"] == pytest.approx([40], abs=0.3)
    assert scan(image, mask=mask, invert_mask=True)["x"] == pytest.approx([120], abs=0.3)


@pytest.mark.parametrize("look", [np.asarray, photo])
def test_tiles_and_workers_change_no_row(look):
    mask = blocks((492, 492, 512, 512), (512, 512, 532, 532), (100, 200, 1000, 214), size=(700, 1100))
    whole, tiled = scan(look(mask), workers=1), scan(look(mask), tile=512, workers=2)
    assert whole["length"].max() == pytest.approx(900, abs=1)
    pd.testing.assert_frame_equal(whole.to_pandas(), tiled.to_pandas(), check_exact=True)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_rotation_gives_the_same_places_and_dpi_is_no_scale(tmp_path, orientation):
    shown = photo(blocks((20, 10, 60, 30), (110, 70, 130, 100)))
    flipped = shown[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = flipped.T if orientation > 4 else flipped
    objects = scan(save(tmp_path / "a.jpg", stored, exif=exif, quality=95, dpi=(72, 72)))
    np.testing.assert_allclose([objects["x"], objects["y"]], [[40, 120], [20, 85]], atol=0.3)
    assert set(objects["unit"]) == {"px"}


def test_each_page_of_a_stack_is_a_picture(tmp_path):
    pages = [blocks((10, 10, 20 + page, 20)) for page in range(5)]
    tifffile.imwrite(tmp_path / "stack.tif", np.stack(pages), photometric="minisblack")
    objects = scan(tmp_path / "stack.tif")
    assert list(objects["page"]) == [0, 1, 2, 3, 4] and list(objects["area"]) == [100, 110, 120, 130, 140]
    scan_files(tmp_path / "stack.tif", tmp_path / "out", formats=["labels"])
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out/labels/stack.tif") * 255, pages)


def test_grey_and_colour_pictures_share_a_table(tmp_path):
    grey = photo(disc(80, 60, 20))
    save(tmp_path / "1.png", grey), save(tmp_path / "2.png", np.dstack([grey, grey // 2, grey // 3]))
    objects = scan(tmp_path)
    assert np.isnan(objects["red"][0]) and objects["red"][1] > 150
    assert list(objects.columns) == list(scan(tmp_path / "2.png").columns)


def _areas(image):
    return scan(image)["area"].tolist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_from_threads_and_after_a_fork_agree(tray):
    expected = _areas(tray.image)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(_areas, [tray.image] * 3)) == [expected] * 3
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(_areas(tray.image)), daemon=True)
    child.start()
    assert answers.get(timeout=120) == expected
    child.join()


def test_too_many_objects_are_refused(monkeypatch):
    monkeypatch.setattr(finder, "MAX_OBJECTS", 1)
    with pytest.raises(InputError, match="more than 1 objects"):
        scan(blocks((10, 10, 20, 20), (30, 10, 40, 20)))


def test_a_bad_file_raises_in_the_library(tmp_path):
    save_batch(tmp_path, 2)
    (tmp_path / "empty.png").touch()
    with pytest.raises(InputError, match=r"empty\.png: the file is empty"):
        scan(tmp_path)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"exmples": "x"}, TypeError, "no option 'exmples'"),
        ({"examples": "nowhere"}, UsageError, "nowhere: no such"),
        ({"pixel_size": "1mm", "reference": "a=1mm"}, UsageError, "not both"),
        ({"min_size": "2cm", "max_size": "5mm"}, UsageError, "above max size"),
        ({"defects": "."}, UsageError, "need good examples"),
        ({"workers": 0}, UsageError, "at least 1"),
        ({"scheduler": 5}, UsageError, "address or a dask"),
    ],
)
def test_wrong_options_are_explained(options, error, message):
    with pytest.raises(error, match=message):
        scan(blocks(), **options)
