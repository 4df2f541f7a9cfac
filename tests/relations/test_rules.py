import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from scanning import blocks, run, save

from shapesight.core.errors import ShapesightError, UsageError
from shapesight.pipelines.complexes import find_complexes, read_complexes

HEAD = '[[complex]]\nname = "farm"\n'
PART = '[[complex.part]]\nname = "tank"\n'


@pytest.mark.parametrize(
    "text, message",
    [
        ("", r"complex must be one or more tables, each headed \[\[complex\]\]"),
        ("name = = 3", "not a TOML file.*line 1"),
        ("[farm]", "unknown key 'farm'; the keys here are complex"),
        (
            HEAD + "withn = 3\n" + PART,
            r"complex 1 \(farm\): unknown key 'withn'; the keys here are name, part, within",
        ),
        (HEAD + PART + "cuont = 3", r"part 1 \(tank\): unknown key 'cuont'; the keys here are name, count,"),
        (HEAD + PART + "count = 2.5", "count must be a whole number from 1 to 10000; got 2.5"),
        (HEAD + PART + "required = 'yes'", "required must be true or false"),
        (HEAD + 'arrangement = "line"\n' + PART, "arrangement must be one of cluster, row; got 'line'"),
        (HEAD + 'arrangement = "row"\n' + PART, "count must be at least 3 for a row"),
        (HEAD + 'within = "3 miles"\n' + PART, "within: unknown unit 'miles'; use one of px, nm.*2x"),
        (HEAD + PART + PART + 'near = "road"', "near must be one of tank; got 'road'"),
        (HEAD + "[[complex.part]]", "name must be text in quotes; it is missing"),
        (HEAD + PART + "at = [0, 0]\n" + PART, r"part 2 \(tank\): at must be a place"),
        (HEAD + 3 * (PART + "at = [0, 0]\n"), "from 3 to 500 parts at different places"),
        (HEAD + 'example = "absent.csv"', "absent.csv: no such file"),
    ],
)
def test_a_mistake_names_its_key_and_the_valid_choices(tmp_path, text, message):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_complexes(tmp_path / "rules.toml")


def test_a_name_that_the_scan_cannot_give_is_wrong_usage(tmp_path):
    (tmp_path / "rules.toml").write_text(HEAD + PART)
    picture = save(tmp_path / "parts" / "silo" / "a.png", blocks((10, 10, 40, 30)))
    command = "scan", picture, "--complexes", tmp_path / "rules.toml", "-o", tmp_path / "out"
    assert "name must be one of silo, unknown, *" in run(*command, "--examples", tmp_path / "parts", status=2)
    assert "--examples" in run(*command, status=2)


def test_the_shipped_rules_are_valid():
    paths = list((Path(__file__).parents[2] / "examples" / "rules").glob("*.toml"))
    assert paths and all(read_complexes(path).descriptions for path in paths)


def damaged_rules(rng):
    """A rule or a layout with a few values replaced, and sometimes a byte."""
    keys = ["name", "count", "within", "near", "weight", "required", "at", "length", "arrangement"]
    keys += ["min_score", "tolerance", "mirror", "sizes", "example", "part"]
    values = [
        "0",
        "1",
        "3",
        "-2",
        "0.001",
        "1e-320",
        "1e300",
        "nan",
        "-inf",
        "9" * 400,
        "true",
        "[]",
        "[1, 2]",
        "[1e11, 0]",
        "[nan, 1]",
        "[[]]",
        "{}",
        "1979-05-27",
    ]
    values += map(json.dumps, ["", "*", "a", "b", "row", "2x", "0x", "5mm", "40px", "\0", ".", "rules.toml"])
    parts = [{"name": f'"{name}"'} for name in "abab"]
    for index, part in enumerate(parts if rng.random() < 0.5 else []):
        part["at"] = str([10 * index, 7 * (index % 2)])
    tables = [{"name": '"group"'}, *parts]
    for _ in range(rng.integers(1, 3)):
        tables[rng.integers(5)][rng.choice(keys)] = rng.choice(values)
    headers = ["[[complex]]"] + 4 * ["[[complex.part]]"]
    lines = [
        line
        for header, table in zip(headers, tables, strict=True)
        for line in [header, *map(" = ".join, table.items())]
    ]
    data = bytearray("\n".join(lines).encode())
    if rng.random() < 0.1:
        data[rng.integers(len(data))] = rng.integers(256)
    return data


@pytest.mark.filterwarnings("error")
def test_damaged_rules_end_in_a_result_or_a_clear_error(tmp_path, trials=500):
    rng, results = np.random.default_rng(0), 0
    objects = {
        "name": list("ababaab"),
        "x": [0, 10, 20, 30, 30, 90, 0],
        "y": [0, 7, 0, 7, 7, 50, 0],
        "length": [5] * 7,
    }
    for _ in range(trials):
        (tmp_path / "rules.toml").write_bytes(damaged_rules(rng))
        with contextlib.suppress(ShapesightError):
            assert np.isfinite(find_complexes(objects, tmp_path / "rules.toml")["score"]).all()
            results += 1
    assert results > trials / 100
