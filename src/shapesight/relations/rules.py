"""Reading the description of complexes: a TOML file of rules and layouts, or one example."""

import math
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.types import Array
from shapesight.core.units import parse_length
from shapesight.io.guards import reading
from shapesight.relations.evidence import PartEvidence, Reach, Rule
from shapesight.relations.example import LEAST_PARTS, MOST_PARTS, Example
from shapesight.relations.layouts import Layout
from shapesight.relations.parts import ANY_NAME, Parts

Description = Rule | Layout

_RULE_KEYS = "name", "part", "within", "arrangement", "min_score"
_EVIDENCE_KEYS = "name", "count", "within", "near", "weight", "required"
_LAYOUT_KEYS = "name", "part", "example", "tolerance", "mirror", "sizes", "min_score"
_PLACE_KEYS = "name", "at", "length", "weight"
_MOST_COUNT = 10_000
_HUGE = 1e12


@dataclass(frozen=True)
class _Section:
    """One TOML table, whose errors say where it is."""

    where: str
    values: Mapping[str, Any]

    def error(self, key: str, wanted: str) -> UsageError:
        got = f"got {self.values[key]!r}" if key in self.values else "it is missing"
        return UsageError(f"{self.where}: {key} must be {wanted}; {got}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise UsageError(f"{self.where}: unknown key {key!r}; the keys here are {', '.join(keys)}")

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if not isinstance(value, str) or not value.strip():
            raise self.error(key, "text in quotes")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str) or value not in choices:
            raise self.error(key, f"one of {', '.join(choices)}")
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise self.error(key, "true or false")
        return value

    def number(self, key: str, default: float, least: float, most: float, *, whole: bool = False) -> Any:
        value = self.values.get(key, default)
        if key in self.values and not (
            _is_number(value) and least <= value <= most and not (whole and value % 1)
        ):
            raise self.error(key, f"a {'whole ' * whole}number from {least:g} to {most:g}")
        return int(value) if whole else float(value)

    def reach(self, default: Reach) -> Reach:
        if "within" not in self.values:
            return default
        text = str(self.values["within"])
        if (multiple := re.fullmatch(r"\s*([0-9]{0,9}\.?[0-9]+)\s*x\s*", text)) and float(multiple[1]):
            return float(multiple[1])
        try:
            return parse_length(text, f"{self.where}: within")
        except UsageError as error:
            raise UsageError(f'{error}. Or give a number of part lengths, such as "2x"') from None

    def sections(self, key: str, header: str) -> list["_Section"]:
        tables = self.values.get(key)
        if not isinstance(tables, list) or not tables or not all(isinstance(table, dict) for table in tables):
            raise self.error(key, f"one or more tables, each headed [[{header}]]")
        return [
            _Section(
                f"{self.where}, {key} {number}" + (f" ({table['name']})" if "name" in table else ""), table
            )
            for number, table in enumerate(tables, 1)
        ]


def read_rules(
    path: Path, read_example: Callable[[Path], Parts], names: Collection[str] | None = None
) -> list[Description]:
    """The complexes of a TOML file. If ``names`` are given, no part may have another."""
    with reading(path, "not a TOML file"):
        top = _Section(str(path), tomllib.loads(path.read_text("utf-8-sig")))
    top.allow(["complex"])
    descriptions: list[Description] = []
    for section in top.sections("complex", "complex"):
        if "example" in section.values:
            section.allow([key for key in _LAYOUT_KEYS if key != "part"])
            descriptions.append(
                _example_layout(section, read_example(path.parent / section.text("example")), names)
            )
            continue
        parts = section.sections("part", "complex.part")
        is_layout = any("at" in part.values for part in parts)
        section.allow(_LAYOUT_KEYS if is_layout else _RULE_KEYS)
        for part in parts:
            part.allow(_PLACE_KEYS if is_layout else _EVIDENCE_KEYS)
            _check_name(part, names)
        descriptions.append(_listed_layout(section, parts) if is_layout else _rule(section, parts))
    return descriptions


def example_layout(path: Path, example: Parts, names: Collection[str] | None = None) -> Layout:
    """The complex that a table or a picture shows, with default settings, named after its file."""
    return _example_layout(_Section(str(path), {"name": path.stem}), example, names)


def _check_name(part: _Section, names: Collection[str] | None) -> None:
    if part.text("name") == ANY_NAME or names is None:
        return
    if not names:
        raise part.error(
            "name", f'"{ANY_NAME}" (any object), since nothing is named without --examples or --model'
        )
    part.choice("name", [*names, ANY_NAME])


def _rule(section: _Section, parts: list[_Section]) -> Rule:
    within = section.reach(3.0)
    clauses: list[PartEvidence] = []
    for part in parts:
        earlier = [clause.name for clause in clauses]
        if not earlier and "near" in part.values:
            raise UsageError(
                f"{part.where}: near is for later parts; the first part is the core of the complex"
            )
        weight = part.number("weight", 1, -1000 if earlier else 0.001, 1000)
        required = part.flag("required", not earlier)
        if required and weight < 0:
            raise part.error("required", "false for a part whose weight counts against the complex")
        near = earlier.index(part.choice("near", earlier, earlier[0])) if earlier else 0
        count = part.number("count", 1, 1, _MOST_COUNT, whole=True)
        clauses.append(PartEvidence(part.text("name"), count, part.reach(within), near, weight, required))
    arrangement = section.choice("arrangement", ["cluster", "row"], "cluster")
    if arrangement == "row" and clauses[0].count < 3:
        raise parts[0].error("count", "at least 3 for a row")
    return Rule(section.text("name"), tuple(clauses), arrangement, section.number("min_score", 0.5, 0, 1))


def _listed_layout(section: _Section, parts: list[_Section]) -> Layout:
    for part in parts:
        at = part.values.get("at")
        if not (isinstance(at, list) and len(at) == 2 and all(_is_number(v) and abs(v) < _HUGE for v in at)):
            raise part.error("at", "a place such as [120, 45], for every part of a layout")
    return _layout(
        section,
        [part.text("name") for part in parts],
        np.array([complex(*part.values["at"]) for part in parts]),
        np.array([part.number("length", math.nan, 1 / _HUGE, _HUGE) for part in parts]),
        np.array([part.number("weight", 1, 0.001, 1000) for part in parts]),
    )


def _example_layout(section: _Section, example: Parts, names: Collection[str] | None) -> Layout:
    part_names = [name or ANY_NAME for name in example.names]
    for name in part_names:
        _check_name(_Section(f"{section.where}, a part of the example", {"name": name}), names)
    return _layout(section, part_names, example.places, example.lengths, np.ones(len(part_names)))


def _layout(section: _Section, names: list[str], places: Array, lengths: Array, weights: Array) -> Layout:
    different = len(np.unique(places.round(9)))
    if different < LEAST_PARTS or len(places) > MOST_PARTS:
        raise UsageError(
            f"{section.where}: a layout needs from {LEAST_PARTS} to {MOST_PARTS} parts at different places; "
            f"got {len(places)} at {different}"
        )
    example = Example(
        names=tuple(names),
        places=places - places.mean(),
        lengths=lengths if section.flag("sizes", True) else np.full(len(places), np.nan),
        weights=weights,
        tolerance=section.number("tolerance", 0.25, 0.001, 1),
        min_score=section.number("min_score", 0.7, 0, 1),
    )
    return Layout(section.text("name"), example, section.flag("mirror", False))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
