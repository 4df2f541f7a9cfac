import numpy as np
import pytest

from shapesight.core.errors import InputError
from shapesight.core.runs import connect, row_runs
from shapesight.detect.masks.given import outline_runs
from shapesight.geometry.table import locate
from shapesight.pipelines.complexes import find_complexes

AIRFIELD = """
[[complex]]
name = "airfield"
within = "60px"
part = [
    { name = "aircraft", count = 3, weight = 2 },
    { name = "runway", required = true },
    { name = "building", count = 2, near = "runway" },
    { name = "ship", weight = -3 },
]
"""


@pytest.fixture
def find(tmp_path):
    def find(rules, unit="px", ribbons=None, scale=None, **places):
        (tmp_path / "rules.toml").write_text(rules)
        names = [name for name, each in places.items() for _ in each]
        xy = np.array([place for each in places.values() for place in each], complex)
        columns = {
            "name": names,
            "x": xy.real,
            "y": xy.imag,
            "length": [20] * len(xy),
            "unit": [unit] * len(xy),
        }
        return find_complexes(columns, tmp_path / "rules.toml", ribbons=ribbons, scale=scale)

    return find


@pytest.fixture
def runway():
    mask = np.zeros((120, 2000), bool)
    mask[100:110] = True
    ribbons = outline_runs(connect(row_runs(mask)[0]))
    return ribbons.with_columns({"name": np.array(["runway"], object), **locate(ribbons)})


def row(start, count, step=40):
    return [start + index * step for index in range(count)]


def test_aircraft_near_any_stretch_of_a_runway_are_an_airfield(find, runway):
    aircraft = row(50 + 60j, 3) + row(1500 + 140j, 4) + row(800 + 60j, 2) + row(800 + 400j, 5)
    found = find(AIRFIELD, ribbons=runway, aircraft=aircraft, building=[600 + 70j, 600 + 300j])
    assert found["members"].tolist() == ["1 2 3 15", "4 5 6 7 15"]
    assert found["parts"][0] == "3 aircraft, 1 building, 1 runway"
    assert found["missing"].tolist() == ["1 building"] * 2
    assert found["score"].tolist() == [3.5 / 4] * 2


def test_a_required_part_and_evidence_against(find, runway):
    assert len(find(AIRFIELD, ribbons=runway, aircraft=row(60j, 3))) == 1
    assert len(find(AIRFIELD, aircraft=row(60j, 3))) == 0
    assert len(find(AIRFIELD, ribbons=runway, aircraft=row(60j, 3), ship=[20j])) == 0
    assert list(find(AIRFIELD).columns)[:5] == ["image", "page", "id", "name", "score"]


def test_a_part_serves_only_the_nearest_complex(find):
    rules = '[[complex]]\nname = "hinge"\npart = [{ name = "plate" }, { name = "screw", count = 2 }]'
    found = find(rules, plate=[0, 50], screw=[-10, 20, 60])
    assert found["missing"].tolist() == ["", "1 screw"]


def test_distances_in_real_units_need_a_scale(find):
    rules = '[[complex]]\nname = "farm"\nwithin = "0.03km"\npart = [{ name = "tank", count = 3 }]'
    assert [len(find(rules, "m", scale=scale, tank=row(0, 3))) for scale in (0.7, 0.8)] == [1, 0]
    with pytest.raises(InputError, match="needs a scale"):
        find(rules, tank=row(0, 3))


def test_rows_are_straight_and_the_longest_keeps_a_shared_part(find):
    rules = '[[complex]]\nname = "row"\narrangement = "row"\npart = [{ name = "jet", count = 3 }]'
    slanted = [place + (-1) ** index * 1.5 for index, place in enumerate(row(0, 40, 24 + 32j))]
    branch, corner = row(slanted[5] + 32 - 24j, 3, 32 - 24j), [3000, 3040, 3040 + 40j]
    found = find(rules, jet=slanted + branch + corner)
    assert [len(found.members[index]) for index in range(len(found))] == [40, 3]
