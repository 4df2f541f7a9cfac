"""The top of a scan's report: counts and size distributions, the scale, and the yield against a spec."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from shapesight.core.types import Array
from shapesight.core.units import PIXELS
from shapesight.report.charts import Curves, Histogram, Intervals, binned, cumulative, intervals
from shapesight.report.drawing import BLUE, GREY, distinct_colours
from shapesight.report.numbers import counted, decimals_of, fixed, format_number, heading_of
from shapesight.report.table import Table

if TYPE_CHECKING:
    from shapesight.summary.inspection import Capability, Inspection
    from shapesight.summary.statistics import Statistics

Columns = Mapping[str, Array]

_MOST_LINES, _MOST_GROUPS = 12, 40
_SOURCES = {
    "pixel size": "the pixel size that was given",
    "file": "the file's own calibration",
    "georeference": "the georeference",
    "reference": "the reference object, which is not counted",
    "sheet": "the markers of the printed sheet",
    "scale bar": "the scale bar",
    "workbench": "a length that was set in the workbench",
}


class Limit(NamedTuple):
    """One measure against its limits."""

    chart: Histogram
    text: str
    failed: bool


class Overview:
    """What ``summary.csv`` holds, as the page shows it. Charts are of the unit that has the most objects."""

    def __init__(self, statistics: "Statistics", colours: Mapping[str, str]) -> None:
        self._all, self._curves, self._colours = statistics.table(), statistics.curves(), colours
        self._totals = totals = statistics.table(pictures=False)
        wholes = np.flatnonzero((totals["group"] == "") & (totals["name"] == ""))
        self.count = int(totals["count"][wholes].sum())
        self._whole = int(wholes[totals["count"][wholes].argmax()])
        self.unit = totals["unit"][self._whole]
        self.groups = [group for group in dict.fromkeys(totals["group"]) if group]
        self.names = set(totals["name"])
        self.is_corrected = bool(totals["border_corrected"].any())
        self.cut = self.count - int(totals["measured"][wholes].sum())
        self.over_pictures = bool((totals["interval_over"] == "pictures").any())
        self._extras = [
            name.removesuffix("_d50")
            for name in totals
            if name.endswith("_d50") and name.split("_d50")[0] not in ("length", "width", "diameter", "area")
        ]

    @property
    def median_length(self) -> str:
        median = self._totals["length_d50"]
        return f"{text} {self.unit}" if (text := fixed(median[self._whole], decimals_of(median))) else ""

    def table(self) -> Table:
        """A row for each group and name."""
        totals = self._totals
        unit = self.unit if len(set(totals["unit"])) == 1 else ""
        columns: dict[str, Any] = {
            key: np.where(totals[key] == "", "all", totals[key])
            for key in ("group", "name")
            if totals[key].any()
        }
        columns |= {"unit": totals["unit"]} if not unit else {}
        columns["count"] = totals["count"]
        if totals["pictures"].max() > 1:
            columns |= {"pictures": totals["pictures"], "count a picture": _with_interval(totals, "count")}
        for measure in ("length", "area", *self._extras):
            columns[f"mean {heading_of(_label(measure), unit)}"] = _with_interval(totals, measure)
        return Table(columns | _sizes(totals, unit), swatches=self._colours).filled()

    def by_picture(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
        """Columns for these rows of ``images.csv``: the count of each name, and the sizes."""
        table = {name: column[len(self._totals["count"]) :] for name, column in self._all.items()}
        places = {
            place: at
            for at, place in enumerate(zip(table["image"], table["page"], table["name"], strict=True))
        }

        def taken(column: Array, name: str = "") -> Array:
            blank = np.array([""], object) if column.dtype == object else np.nan
            return np.append(column, blank)[
                [places.get((row["image"], row["page"], name), -1) for row in rows]
            ]

        names = [name for name in dict.fromkeys(table["name"]) if name][:_MOST_LINES]
        unit = self.unit if len(set(self._totals["unit"])) == 1 else ""
        means = {f"mean {_label(each)}": table[f"{each}_mean"] for each in self._extras}
        sizes = {f"median {heading_of('length', unit)}": table["length_d50"], **means, **_sizes(table, unit)}
        columns = {"group": taken(table["group"]), "count": taken(table["count"])}
        columns |= {f"{name} count": taken(table["count"], name) for name in names}
        return columns | {heading: taken(column) for heading, column in sizes.items()}

    def curves(self) -> list[Curves]:
        """A line for each group or, without groups, for each name."""
        curves, key, other = self._curves, *(("group", "name") if self.groups else ("name", "group"))
        rows = (curves["unit"] == self.unit) & (curves[other] == "")
        labels = [label for label in dict.fromkeys(curves[key][rows]) if label][:_MOST_LINES]
        colours = (
            dict(zip(labels, distinct_colours(len(labels)), strict=True)) if self.groups else self._colours
        )
        lines = {label: colours.get(label, BLUE) for label in labels} if len(labels) > 1 else {}
        lines[""] = GREY if lines else BLUE
        return [
            cumulative(
                {
                    (label or "all", colour): curves[f"diameter_by_{weight}"][rows & (curves[key] == label)]
                    for label, colour in lines.items()
                },
                f"Share by {weight} below each {heading_of('diameter', self.unit)}",
            )
            for weight in ("number", "volume")
            if rows.any()
        ]

    def comparisons(self) -> list[Intervals]:
        """Each group's means with their intervals, side by side."""
        totals = self._totals
        rows = np.flatnonzero(
            (totals["group"] != "") & (totals["name"] == "") & (totals["unit"] == self.unit)
        )
        rows = rows[:_MOST_GROUPS]
        labels = {"count": "count a picture"}
        labels |= {
            each: f"mean {heading_of(_label(each), self.unit)}" for each in ("length", "area", *self._extras)
        }
        return [
            intervals(
                totals["group"][rows],
                np.stack([totals[f"{each}_{part}"][rows] for part in ("mean", "low", "high")], axis=1),
                label,
            )
            for each, label in labels.items()
            if len(rows) > 1
        ]


def scale_sentences(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Where the scale came from, given the rows of ``images.csv``."""
    done = [row for row in rows if row["status"] == "ok"]
    kinds = Counter((row.get("unit", PIXELS), row.get("scale_source", "")) for row in done)
    for (unit, source), count in kinds.most_common():
        where = f"In {counted(count, 'picture')}, sizes" if len(kinds) > 1 else "Sizes"
        if unit == PIXELS:
            yield f"{where} are in pixels, since there is no scale."
            continue
        sides = [row["scale"] for row in done if (row["unit"], row.get("scale_source", "")) == (unit, source)]
        ends = dict.fromkeys(format_number(limit(sides)) for limit in (min, max))
        origin = f", from {_SOURCES.get(source, source)}" if source else ""
        yield f"{where} are in {unit}{origin}. A pixel is {' to '.join(ends)} {unit}."


def yield_figures(inspection: "Inspection", pictures: int) -> list[tuple[str, Any, bool]]:
    """``pictures`` includes those that could not be scanned, which have not passed."""
    figures = []
    if inspection.checked:
        # Rounded down, so that one failure among thousands never reads as 100 %.
        share = (1000 * (inspection.checked - inspection.failed)) // inspection.checked / 10
        figures += [
            ("Yield", f"{share:g} %", inspection.failed > 0),
            ("Did not pass", inspection.failed, inspection.failed > 0),
        ]
    passed = inspection.pictures - inspection.pictures_failed
    return [
        *figures,
        ("Pictures passed", f"{passed:,} of {pictures:,}", passed < pictures),
    ]


def limits(inspection: "Inspection") -> list[Limit]:
    return [_limit(each) for each in inspection.capabilities()]


def _limit(each: "Capability") -> Limit:
    name = "" if each.name == "all" else f"{each.name}: "
    ends = [end for end in (each.low, each.high) if math.isfinite(end)]
    chart = binned(
        each.edges, each.counts, f"{name}{each.column}{f' ({each.unit})' if each.unit else ''}", ends
    )
    low, high = f"{each.low:,.10g}", f"{each.high:,.10g}"
    allowed = (
        f"{low} to {high}" if len(ends) == 2 else f"At least {low}" if each.low in ends else f"At most {high}"
    )
    numbers = {"mean": format_number(each.mean), "SD": format_number(each.sd, 3), "Cpk": fixed(each.cpk, 2)}
    parts = [
        f"{allowed}: {each.failed:,} failed, {each.count:,} measured",
        *(f"{k} {v}" for k, v in numbers.items() if v),
    ]
    return Limit(chart, " · ".join(parts), each.failed > 0)


def _label(measure: str) -> str:
    return measure.removesuffix("_mean")


def _sizes(table: Columns, unit: str) -> dict[str, Array]:
    length, area = (f" ({unit})", f" (per {unit}²)") if unit else ("", "")
    deciles = {f"D{each}{length}": table[f"diameter_d{each}"] for each in (10, 50, 90)}
    more = {f"Dv50{length}": table["diameter_dv50"], "covered (%)": 100 * table["covered_share"]}
    return deciles | more | {f"density{area}": table["density"]}


def _with_interval(table: Columns, measure: str) -> Array:
    means, lows, highs = (table[f"{measure}_{part}"] for part in ("mean", "low", "high"))
    decimals = max(1, decimals_of(means))
    texts = [
        fixed(mean, decimals)
        + f" ({fixed(low, decimals)} to {fixed(high, decimals)})" * math.isfinite(high - low)
        for mean, low, high in zip(means, lows, highs, strict=True)
    ]
    return np.array(texts, object)
