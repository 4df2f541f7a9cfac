import numpy as np
import pandas as pd
import pytest
from assemblies import hits, random_layout, scene
from scanning import blocks, disc, run, save, table

from shapesight.pipelines.complexes import find_complexes
from shapesight.pipelines.scan.run import scan

BRACKET = pd.DataFrame(
    {
        "name": ["plate", "screw", "screw", "screw", "nut"],
        "x": [0, 100, 100, -60, 10],
        "y": [0, 0, 70, 50, -90],
    }
)


def posed(layout, factor, mirror=1):
    places = factor * (layout["x"] + 1j * mirror * layout["y"]).to_numpy() + (500 + 400j)
    return layout.assign(x=places.real, y=places.imag)


@pytest.fixture
def example(tmp_path):
    BRACKET.to_csv(tmp_path / "bracket.csv", index=False)
    return tmp_path / "bracket.csv"


def test_copies_are_found_among_clutter_with_jitter_and_a_part_missing(tmp_path):
    rng, right, total = np.random.default_rng(0), 0, 0
    for count in [5, 6, 7, 8, 12] * 4:
        layout = random_layout(rng, count)
        layout.to_csv(tmp_path / "layout.csv", index=False)
        parts, truth = scene(rng, layout)
        found = find_complexes(parts, tmp_path / "layout.csv")
        right, total = right + hits(found, truth), total + len(found) + len(truth)
    assert 2 * right / total >= 0.95


@pytest.mark.parametrize("absent", range(5))
def test_the_pose_and_the_place_of_any_missing_part(example, absent):
    whole = posed(BRACKET, 3 * np.exp(-2j))
    found = find_complexes(whole.drop(absent), example)
    assert found.to_pandas()[["name", "missing"]].to_numpy().tolist() == [
        ["bracket", f"1 {whole['name'][absent]}"]
    ]
    assert [found[name][0] for name in ("score", "angle", "scale")] == pytest.approx([0.8, np.degrees(2), 3])
    assert found.vacancies[0][0] == pytest.approx([whole["x"][absent], whole["y"][absent]])


def test_a_mirror_image_counts_only_on_request(example, tmp_path):
    (tmp_path / "rules.toml").write_text('[[complex]]\nname = "b"\nexample = "bracket.csv"\nmirror = true')
    assert len(find_complexes(posed(BRACKET, 1j, -1), example)) == 0
    for mirror in (1, -1):
        assert find_complexes(posed(BRACKET, 1j, mirror), tmp_path / "rules.toml")["mirrored"].tolist() == [
            mirror < 0
        ]


def test_a_part_of_the_wrong_size_is_missing(example):
    sized = BRACKET.assign(length=20.0)
    sized.to_csv(example, index=False)
    assert find_complexes(posed(sized, 2).assign(length=[40, 40, 15, 40, 40]), example)[
        "missing"
    ].tolist() == ["1 screw"]


def test_clutter_alone_seldom_holds_a_copy(example):
    rng = np.random.default_rng(0)
    scenes = [
        {"name": rng.choice(BRACKET["name"], 300), "x": rng.random(300), "y": rng.random(300)}
        for _ in range(20)
    ]
    assert sum(len(find_complexes(clutter, example)) for clutter in scenes) <= 3


def assembly(screws):
    mask = blocks((65, 50, 95, 62))
    for x, y in [(30, 25), (130, 30), (125, 95), (45, 100)][:screws]:
        mask |= disc(x, y, 9)
    return mask


def test_a_scan_says_that_an_assembly_lacks_a_screw(tmp_path, open_report):
    save(tmp_path / "parts" / "screw" / "a.png", disc(50, 50, 20))
    save(tmp_path / "parts" / "plate" / "a.png", blocks((20, 20, 80, 44)))
    good = save(tmp_path / "hinge.png", assembly(4))
    tray = save(tmp_path / "tray.png", np.hstack([assembly(4), np.rot90(assembly(3), 2)]))
    out = tmp_path / "out"
    run(
        "scan",
        tray,
        "--examples",
        tmp_path / "parts",
        "--complexes",
        good,
        "--pixel-size",
        "0.5mm",
        "-o",
        out,
    )
    found = table(out, "complexes.csv").fillna("").sort_values("x")
    assert found["missing"].tolist() == ["", "1 screw"]
    assert found["scale"].tolist() == pytest.approx([1, 1], abs=0.01)
    assert [float(value) for value in found["missing_at"].iloc[1].split()] == pytest.approx(
        [275, 20], abs=0.5
    )
    assert "1 with parts missing" in open_report(out / "report.html").inner_text("main")


def test_unnamed_objects_serve_as_an_example():
    found = find_complexes(scan(np.rot90(assembly(3)), pixel_size="2mm"), scan(assembly(4), pixel_size="2mm"))
    assert found["missing"].tolist() == ["1 unnamed"]
    assert [found["angle"][0], found["scale"][0]] == pytest.approx([90, 1], abs=0.01)
