"""Pass or fail: objects and pictures against a spec, with the yield and the process capability."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.types import Array, Bools, Floats
from shapesight.core.units import PIXELS
from shapesight.geometry.columns import COLUMNS
from shapesight.io.guards import PathLike
from shapesight.summary.counting import counted, names_of
from shapesight.summary.distribution import Distribution
from shapesight.summary.limits import Limits
from shapesight.summary.spec import ALL, COUNT, UNKNOWN, YES_OR_NO, Spec, Tolerance, read_spec

_BINS = 30
_WORDS = {"border": "cut by the border", UNKNOWN: "of no known kind"}


@dataclass(frozen=True, eq=False)
class Capability:
    """One measure against its limits. ``count`` objects had a value, and ``failed`` did not pass.

    ``cpk`` is the distance from the mean to the nearer limit, in units of three standard deviations.
    ``edges`` and ``counts`` are a histogram that spans the values and the limits.
    """

    name: str
    column: str
    unit: str
    low: float
    high: float
    count: int
    failed: int
    mean: float
    sd: float
    cpk: float
    edges: Floats
    counts: Floats


class Inspection:
    """Checks a batch, picture by picture and block by block.

    Parameters
    ----------
    unit
        The unit of the limits that state none.

    Attributes
    ----------
    checked, failed
        The number of objects that some tolerance applied to, and of those that did not pass.
    pictures, pictures_failed
        The same for the pictures.
    """

    def __init__(self, spec: Spec, unit: str) -> None:
        self._spec, self._unit = spec, unit
        self._on_objects = [
            each._replace(limits=replace(each.limits, unit=each.limits.unit or unit))
            if each.limits.power
            else each
            for each in spec.tolerances
            if each.column != COUNT
        ]
        self._values = {tolerance: Distribution() for tolerance in self._on_objects}
        self._failures = Counter[Tolerance]()
        self.checked = self.failed = self.pictures = self.pictures_failed = 0
        self.start()

    @property
    def all_passed(self) -> bool:
        return not (self.failed or self.pictures_failed)

    @property
    def yield_share(self) -> float:
        """The share of the checked objects that passed."""
        return 1 - self.failed / self.checked if self.checked else math.nan

    def start(self) -> None:
        """Begin a picture."""
        self._names, self._before, self._example = Counter[str](), (self.checked, self.failed), ""

    def add(self, objects: Objects) -> Objects:
        """The objects with ``passed`` and ``fail_reason``. Raises UsageError if they lack a column."""
        kept, names = counted(objects), names_of(objects)
        self._names.update(names[kept].tolist())
        cut, reasons = objects.flagged("border"), np.full(len(objects), "", object)
        checked = np.zeros(len(objects), bool)
        for tolerance in self._on_objects:
            rows = np.flatnonzero(kept if tolerance.name == ALL else kept & (names == tolerance.name))
            checked[rows] = True
            problems = self._problems(tolerance, objects, rows, cut[rows])
            for row, problem in zip(rows[problems != ""], problems[problems != ""], strict=True):
                if problem not in reasons[row].split("; "):
                    reasons[row] += f"; {problem}" if reasons[row] else problem
                self._failures[tolerance] += 1
        passed = reasons == ""
        if not (self._example or passed.all()):
            row = int(passed.argmin())
            number = objects["id"][row] if "id" in objects.columns else row + 1
            self._example = f"{names[row] or 'object'} {number}: {reasons[row]}"
        self.checked += int(checked.sum())
        self.failed += int((~passed).sum())
        return objects.with_columns({"passed": passed, "fail_reason": reasons})

    def finish(self) -> tuple[bool, str]:
        """Whether the picture passes, and why not."""
        counts = [each for each in self._spec.tolerances if each.column == COUNT]
        reasons = []
        for name, _, limits in counts:
            count = self._names.total() if name == ALL else self._names[name]
            if not limits.allow(np.array(count)):
                reasons.append(limits.reason(COUNT if name == ALL else f"{name} {COUNT}", count))
        checked, failed = self.checked - self._before[0], self.failed - self._before[1]
        if failed:
            reasons.append(self._example + (f"; and {failed - 1:,} more failed" if failed > 1 else ""))
        # An empty tray must not pass for want of a part to measure, unless a count says that it may be empty.
        measured = {each.name for each in self._on_objects}
        if measured and not checked and not any(each.name in measured | {ALL} for each in counts):
            reasons.append("no object to check")
        self.pictures += 1
        self.pictures_failed += bool(reasons)
        return not reasons, "; ".join(reasons)

    def capabilities(self) -> list[Capability]:
        """Each numeric tolerance of the objects, in the spec's order."""
        return [self._capability(each) for each in self._values if each.column not in YES_OR_NO]

    def _problems(self, tolerance: Tolerance, objects: Objects, rows: Array, cut: Bools) -> Array:
        """For each of ``rows``, why it breaks the tolerance, or empty text."""
        column, values = self._read(tolerance, objects)
        values, problems = values[rows], np.full(len(rows), "", object)
        if column in YES_OR_NO:
            wrong = ~tolerance.limits.allow(values)
            problems[wrong] = "not " * bool(tolerance.limits.low) + _WORDS.get(column, column)
            if column == "odd" and not tolerance.limits.low and "odd_reason" in objects.columns:
                problems[wrong] = [f"odd: {reason}" for reason in objects["odd_reason"][rows[wrong]]]
            problems[np.isnan(values)] = f"{column} has no value"
            return problems
        units = objects["unit"][rows] if tolerance.limits.power else np.full(len(rows), PIXELS, object)
        whole = ~cut if column in COLUMNS else np.ones(len(rows), bool)
        problems[~whole] = _WORDS["border"]
        for unit in set(units[whole]):
            own, limits = whole & (units == unit), tolerance.limits.to(unit)
            if limits is None:
                problems[own] = f"{column} is in {unit}, and its limits in {tolerance.limits.unit}"
                continue
            wrong = own & ~limits.allow(values)
            problems[wrong] = [limits.reason(column, value) for value in values[wrong].tolist()]
            if unit == self._unit or not limits.power:
                self._values[tolerance].add(values[own], np.ones(own.sum()))
        return problems

    def _read(self, tolerance: Tolerance, objects: Objects) -> tuple[str, Floats]:
        if tolerance.column == "border":
            return "border", objects.flagged("border").astype(float)
        if tolerance.column == UNKNOWN:
            return UNKNOWN, (names_of(objects) == UNKNOWN).astype(float)
        column = self._spec.column(tolerance, objects.columns)
        try:
            return column, objects[column].astype(float)
        except ValueError:
            raise UsageError(f"{self._spec.label}: {column} holds text, so it can have no limits") from None

    def _capability(self, tolerance: Tolerance) -> Capability:
        values, limits = self._values[tolerance], tolerance.limits.to(self._unit) or tolerance.limits
        mean, sd, edges = values.mean(), values.sd(), _edges(self._values[tolerance], limits)
        nearer = min(limits.high - mean, mean - limits.low)
        cpk = nearer / (3 * sd) if sd > 0 and limits.low < limits.high else math.nan
        unit = f"{limits.unit}{'²' * (limits.power == 2)}" if limits.power else ""
        return Capability(
            name=tolerance.name,
            column=tolerance.column,
            unit=unit,
            low=limits.low,
            high=limits.high,
            count=values.count,
            failed=self._failures[tolerance],
            mean=mean,
            sd=sd,
            cpk=cpk,
            edges=edges,
            counts=values.histogram(edges),
        )


def inspect(objects: Objects, spec: PathLike | Mapping[str, Any]) -> Objects:
    """Check measured objects against a spec, and add the columns ``passed`` and ``fail_reason``.

    Parameters
    ----------
    spec : path or dict
        A TOML file, or its content, such as ``{"all": {"length": "45 +- 0.3"}}``. Each name in it must be
        among the objects' names. A ``count`` is about a picture, so it fails none of the objects.
    """
    units = set(objects.columns.get("unit", ())) - {PIXELS}
    if len(units) > 1:
        raise UsageError(f"the objects are in {' and '.join(sorted(units))}; inspect one unit at a time")
    names = set(names_of(objects)) - {""} if len(objects) else None
    return Inspection(read_spec(spec, names), units.pop() if units else PIXELS).add(objects)


def _edges(values: Distribution, limits: Limits) -> Floats:
    ends = np.append(values.quantiles(np.array([0.0, 1.0])), [limits.low, limits.high])
    ends = ends[np.isfinite(ends)] if np.isfinite(ends).any() else np.zeros(1)
    margin = 0.05 * np.ptp(ends) or 0.5
    return np.linspace(ends.min() - margin, ends.max() + margin, _BINS + 1)
