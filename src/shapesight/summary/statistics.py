"""Counts and size distributions for each picture, name and group."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.objects import Objects
from shapesight.core.types import Array, Floats
from shapesight.summary.counting import Frame, counted, names_of, pictures_of
from shapesight.summary.distribution import Distribution, ratio_margin

if TYPE_CHECKING:
    import pandas as pd

SIZES = "length", "width", "diameter", "area"

_DECILES = np.array([0.1, 0.5, 0.9])
_STATISTICS = "mean", "sd", "d10", "d50", "d90", "low", "high"
_BY_VOLUME = "diameter_dv10", "diameter_dv50", "diameter_dv90"
_LEADING = "group", "image", "page", "name", "unit", "count"
_TRAILING = (
    *("measured", "border_corrected", "interval_over", "pictures", "count_mean", "count_low", "count_high"),
    *("scanned_area", "covered_area", "covered_share", "density"),
)
_CURVES = {"diameter_by_volume": ("diameter", 3)} | {f"{size}_by_number": (size, 0) for size in SIZES}


@dataclass
class _Tally:
    """The objects of one name, or of all names, in one picture or in many."""

    count: int = 0
    cut: int = 0
    covered: float = 0.0
    measures: defaultdict[str, Distribution] = field(default_factory=lambda: defaultdict(Distribution))

    def merge(self, other: "_Tally") -> None:
        self.count += other.count
        self.cut += other.cut
        self.covered += other.covered
        for measure, values in other.measures.items():
            self.measures[measure].merge(values)


@dataclass(frozen=True, slots=True)
class _Part:
    """What is kept of one name in a finished picture: its row, and its sums for intervals over pictures."""

    count: int
    keys: tuple[str, ...]
    values: Floats
    measures: tuple[str, ...]
    totals: Floats


class _Page(NamedTuple):
    group: str
    image: str
    page: int
    unit: str
    frame: Frame
    parts: dict[str, _Part]


class Statistics:
    """Gathers a batch, picture by picture and block by block, without keeping its objects.

    Parameters
    ----------
    border_excluded
        Objects cut by the border were dropped beforehand, so the border correction always applies.
    """

    def __init__(self, *, border_excluded: bool = False) -> None:
        self._border_excluded = border_excluded
        self._pages: list[_Page] = []
        self._open: defaultdict[str, _Tally] | None = None
        self._totals: defaultdict[tuple[str, str, str], _Tally] = defaultdict(_Tally)  # Group, name, unit.
        self._measures = dict.fromkeys(SIZES)
        self._keys: dict[tuple[str, ...], tuple[str, ...]] = {}  # So that pictures share equal tuples.

    def start(self, image: str, page: int, unit: str, frame: Frame | None = None, group: str = "") -> None:
        """Begin a picture. Without its frame there is no border correction, density or covered share."""
        self._close()
        self._pages.append(_Page(group, image, page, unit, frame or Frame(), {}))
        self._open = defaultdict(_Tally, {"": _Tally()})

    def add(self, objects: Objects) -> None:
        """Add measured objects of the picture that was begun last."""
        if self._open is None:
            raise ValueError("start a picture before adding its objects")
        kept, cut, names = counted(objects), objects.flagged("border"), names_of(objects)
        weights, measures = self._pages[-1].frame.weights(objects), _measures_of(objects)
        self._measures.update(dict.fromkeys(measures))
        for name in {""} | set(names[kept]):
            own, tally = kept & (names == name) if name else kept, self._open[name]
            tally.count += int(own.sum())
            tally.cut += int((own & cut).sum())
            tally.covered += float(np.nansum(objects["area"][own]))
            whole = np.flatnonzero(own & ~cut)
            for measure in measures:
                tally.measures[measure].add(objects[measure][whole], weights[whole])

    def table(self, *, pictures: bool = True) -> dict[str, Array]:
        """The columns of ``summary.csv``: the totals and, with ``pictures``, each picture's rows."""
        self._close()
        rows = [self._total_row(*key) for key in self._total_keys()]
        if pictures:
            names = self._names()
            rows += (self._picture_row(page, name) for page in self._pages for name in names)
        sized = [f"{measure}_{statistic}" for measure in self._measures for statistic in _STATISTICS]
        return {
            key: _column([row.get(key, math.nan) for row in rows])
            for key in (*_LEADING, *sized, *_BY_VOLUME, *_TRAILING)
        }

    def curves(self) -> dict[str, Array]:
        """The columns of ``distribution.csv``: for each total, the sizes below which 0 to 100 % lie."""
        self._close()
        percents = np.arange(101)
        tallies = {key: self._totals[key] for key in self._total_keys()}
        tallies = {key: tally for key, tally in tallies.items() if tally.measures["area"].count}
        places = np.array(list(tallies), object).reshape(-1, 3).repeat(len(percents), axis=0)
        columns = dict(zip(("group", "name", "unit"), places.T, strict=True))
        columns["percent"] = np.tile(percents, len(tallies))
        for column, (size, power) in _CURVES.items():
            columns[column] = np.ravel(
                [
                    tally.measures[size].quantiles(percents / 100, self._corrects(tally), power)
                    for tally in tallies.values()
                ]
            )
        return columns

    def _close(self) -> None:
        for name, tally in (self._open or {}).items():
            page, row = self._pages[-1], self._describe(tally, self._pages[-1].frame.area)
            totals = [[each.totals(False), each.totals(True)] for each in tally.measures.values()]
            keys, measures = (
                self._keys.setdefault(each, each) for each in (tuple(row), tuple(tally.measures))
            )
            page.parts[name] = _Part(tally.count, keys, np.array([*row.values()]), measures, np.array(totals))
            for group in {page.group, ""}:
                self._totals[group, name, page.unit].merge(tally)
        self._open = None

    def _names(self) -> list[str]:
        return sorted({name for _, name, _ in self._totals})

    def _total_keys(self) -> Iterator[tuple[str, str, str]]:
        places = {(group, page.unit): None for page in self._pages for group in ("", page.group)}
        names = self._names()
        for group, unit in sorted(places, key=lambda place: bool(place[0])):
            yield from ((group, name, unit) for name in names)

    def _corrects(self, tally: _Tally) -> bool:
        """Objects that were laid out clear of the border are no random sample of a wider field."""
        return (self._border_excluded or tally.cut > 0) and not math.isnan(self._pages[0].frame.width)

    def _describe(self, tally: _Tally, area: float) -> dict[str, float]:
        weighted, area = self._corrects(tally), area or math.nan
        row = {
            "count": tally.count,
            "measured": tally.count - tally.cut,
            "border_corrected": weighted,
            "scanned_area": area,
            "covered_area": tally.covered,
            "covered_share": tally.covered / area,
            # A cut object is shared with the next field. Where those were dropped, weights make up for them.
            "density": (tally.count - tally.cut / 2) / area,
        }
        if self._border_excluded:
            row["density"] = tally.measures["area"].totals(weighted)[0] / area
        for measure, values in tally.measures.items():
            if not values.count:
                continue
            mean, margin = values.mean(weighted), values.margin(weighted)
            found = (
                mean,
                values.sd(weighted),
                *values.quantiles(_DECILES, weighted),
                *_interval(measure, mean, margin),
            )
            row.update(zip((f"{measure}_{statistic}" for statistic in _STATISTICS), found, strict=True))
            if measure == "diameter":
                row.update(zip(_BY_VOLUME, values.quantiles(_DECILES, weighted, 3), strict=True))
        return row

    def _picture_row(self, page: _Page, name: str) -> dict[str, Any]:
        part = page.parts.get(name)
        row: dict[str, Any]
        if part is None:
            row = self._describe(_Tally(), page.frame.area)
        else:
            row = dict(zip(part.keys, part.values.tolist(), strict=True))
            row.update(count=part.count, measured=int(row["measured"]))
        place = {"group": page.group, "image": page.image, "page": page.page, "name": name, "unit": page.unit}
        corrected = bool(row["border_corrected"])
        return {**row, **place, "border_corrected": corrected, "pictures": 1, "interval_over": "objects"}

    def _total_row(self, group: str, name: str, unit: str) -> dict[str, Any]:
        pages = [page for page in self._pages if page.unit == unit and group in ("", page.group)]
        tally = self._totals[group, name, unit]
        row: dict[str, Any] = self._describe(tally, sum(page.frame.area for page in pages))
        row.update(group=group, image="", name=name, unit=unit, pictures=len(pages), interval_over="objects")
        counts = np.array([page.parts[name].count if name in page.parts else 0 for page in pages], float)
        mean, margin = counts.mean(), ratio_margin(np.ones(len(counts)), counts)
        row["count_mean"], (row["count_low"], row["count_high"]) = mean, _interval("count", mean, margin)
        if group or len(pages) > 1:  # The objects of one picture share its light, focus and specimen.
            row["interval_over"] = "pictures"
            parts = [page.parts[name] for page in pages if name in page.parts]
            for measure in tally.measures:
                totals = _picture_totals(parts, measure)[:, int(self._corrects(tally))]
                mean, margin = row.get(f"{measure}_mean", math.nan), ratio_margin(*totals[totals[:, 0] > 0].T)
                row[f"{measure}_low"], row[f"{measure}_high"] = _interval(measure, mean, margin)
        return row


def summarise(objects: Objects) -> "pd.DataFrame":
    """Counts and size distributions of measured objects: the rows of ``summary.csv``.

    The objects may be filtered, and may come from a scan of several pictures.
    """
    import pandas as pd

    if "area" not in objects.columns:
        raise UsageError("the objects are not measured yet; pass them through measure first")
    statistics, rows = Statistics(), {(image, page): own for image, page, own in pictures_of(objects)}
    for place in objects.sources or rows:
        own = objects[rows.get(place, np.empty(0, np.int64))]
        if source := objects.sources.get(place):
            frame, group = Frame(*source.frame or ()), source.row.get("group", "")
            statistics.start(*place, source.scale.unit, frame, group)
        else:
            known = None if objects.picture is None else Frame.of(objects.picture, objects.scale)
            statistics.start(*place, own["unit"][0] if len(own) else objects.scale.unit, known)
        statistics.add(own)
    table = statistics.table()
    # A lone array has no name, and its rows would repeat the totals.
    return pd.DataFrame(table if table["image"].any() else statistics.table(pictures=False))


def _measures_of(objects: Objects) -> list[str]:
    """The sizes, the number of spots, and the mean of each channel that is not a colour."""
    stems = [
        name.removesuffix("_sum")
        for name in objects.columns
        if name.endswith("_sum") and name != "intensity_sum"
    ]
    means = [stem if stem in objects.columns else f"{stem}_mean" for stem in stems]
    return [name for name in (*SIZES, "spots", *means) if name in objects.columns]


def _interval(measure: str, mean: float, margin: float) -> tuple[float, float]:
    """Sizes and counts cannot be negative, though a channel's values can."""
    is_positive = measure in (*SIZES, "spots", "count")
    return max(mean - margin, 0.0) if is_positive else mean - margin, mean + margin


def _picture_totals(parts: list[_Part], measure: str) -> Floats:
    """(pictures, unweighted or weighted, sum of weights or of values)."""
    found = [part.totals[part.measures.index(measure)] for part in parts if measure in part.measures]
    return np.reshape(found, (-1, 2, 2))


def _column(values: list[Any]) -> Array:
    return np.array(values, object if values and isinstance(values[0], str) else None)
