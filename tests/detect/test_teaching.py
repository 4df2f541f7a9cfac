import numpy as np
import pandas as pd
import pytest
import shapely
from grey import boxes_of, disc, picture, placed
from scanning import run, save, table

import shapesight as ss
from shapesight.detect.propose.proposers import SOURCES
from shapesight.geometry.boxes import match_boxes
from shapesight.learn.mlp import MLPEnsemble

CLASSIC = "--detector", "classic"
KINDS = {
    "cross": shapely.box(-15, -4, 15, 4) | shapely.box(-4, -15, 4, 15),
    "bar": shapely.box(-16, -5, 16, 5),
    "": disc(0, 0, 11),  # As plain as the others, and not wanted.
}


def scene(seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(list(KINDS) * 3)
    figures = [
        placed(KINDS[name], 35 + at % 3 * 55, 35 + at // 3 * 55, rng.uniform(0, 180))
        for at, name in enumerate(names)
    ]
    image = picture(figures, (180, 180), noise=6, seed=seed).round().astype(np.uint8)
    return image, shapely.bounds(figures)[names != ""], names[names != ""]


def annotate(folder, seeds):
    rows = []
    for seed in seeds:
        image, boxes, names = scene(seed)
        save(folder / "images" / f"{seed}.png", image)
        rows += [(f"{seed}.png", name, *box) for name, box in zip(names, boxes, strict=True)]
    pd.DataFrame(rows, columns=["image", "class", "x0", "y0", "x1", "y1"]).to_csv(
        folder / "truth.csv", index=False
    )
    return folder / "images", folder / "truth.csv"


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    images, truth = annotate(folder, range(5))
    save(images / "not annotated.png", scene(50)[0])
    return folder / "kinds.model", run(
        "teach", images, "--truth", truth, "-o", folder / "kinds.model", *CLASSIC
    )


def test_a_model_finds_and_names_only_what_it_was_taught(taught, tmp_path):
    images, truth = annotate(tmp_path, [20, 21, 22])
    run("scan", images, "--model", taught[0], "-o", tmp_path / "out", "--no-report")
    assert set(table(tmp_path / "out")["name"]) == {"cross", "bar"}
    assert ss.evaluate(tmp_path / "out", truth).f1_named == 1


def test_teaching_says_what_it_used_and_what_to_expect(taught):
    assert "30 objects in 5 pictures: bar, cross" in taught[1]
    assert float(taught[1].split("Expect F1 ")[1].split()[0]) > 0.9
    assert "Left out 1 picture" in taught[1]


def test_proposers_that_did_not_help_are_dropped(taught):
    kept = [SOURCES[number] for number in ss.load_model(taught[0]).scorer.sieve.sources]
    assert kept
    assert all(source.plane == 0 and source.sign >= 0 for source in kept)


@pytest.mark.parametrize("image", [np.zeros((50, 50)), np.random.default_rng(0).gamma(1, 20, (90, 90, 3))])
def test_a_taught_scan_of_nothing_has_the_same_columns(taught, image):
    objects = ss.find(image, model=taught[0])
    assert (len(objects), "name" in objects.columns) == (0, True)


def test_one_picture_is_enough_and_ignored_objects_teach_nothing(tmp_path):
    images, truth = annotate(tmp_path, [0])
    rows = pd.read_csv(truth)
    rows.loc[rows["class"] == "bar", "class"] = "ignore"
    rows.to_csv(truth, index=False)
    model = ss.teach(images, truth=truth, detector="classic")
    image, boxes, names = scene(30)
    assert model.scorer.names == ("cross",)
    assert (match_boxes(boxes_of(ss.find(image, model=model)), boxes[names == "cross"]) >= 0).all()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["0.png,a,5,5,30,30"], "at least 2 annotated objects"),
        (["0.png,a,5,5,30,30", "0.png,a,500,5,530,30"], "row 3"),
    ],
)
def test_bad_truth_is_explained_and_writes_no_model(tmp_path, rows, cause):
    images, truth = annotate(tmp_path, [0])
    truth.write_text("\n".join(["image,class,x0,y0,x1,y1", *rows]))
    assert cause in run("teach", images, "--truth", truth, "-o", tmp_path / "m", *CLASSIC, status=1)
    assert not (tmp_path / "m").exists()


def test_the_model_never_replaces_the_truth(tmp_path):
    images, truth = annotate(tmp_path, [0])
    before = truth.read_text()
    run("teach", images, "--truth", truth, "-o", truth, status=2)
    assert truth.read_text() == before


def test_a_folder_of_examples_makes_a_model(tmp_path):
    ss.save_examples(tmp_path / "parts")
    assert "6 names from 6 examples" in run("teach", tmp_path / "parts", "-o", tmp_path / "m")
    assert "washer" in ss.load_model(tmp_path / "m").names


@pytest.mark.parametrize("used", [[0, 2], [0, 1, 3]])
def test_networks_learn_their_classes_and_never_give_another(used):
    rng = np.random.default_rng(0)
    classes = rng.choice(used, 600)
    rows = np.float32(1000 + np.eye(4)[classes] * 40 + rng.normal(0, 5, (600, 4)))
    ensemble = MLPEnsemble.join([MLPEnsemble.fit(rows, classes, 4, seed) for seed in range(2)])
    probabilities = MLPEnsemble.from_arrays(ensemble.to_arrays()).probabilities(rows)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), classes)
    assert probabilities[:, np.setdiff1d(range(4), used)].max() < 1e-6
