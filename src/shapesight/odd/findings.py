"""Each cue put in words, with the object's value beside the others'."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Bools, Floats
from shapesight.core.units import format_length
from shapesight.odd.description import Description, in_pixels, ring_points
from shapesight.odd.fitting import fit_rings, outward_normals
from shapesight.odd.inspection import LAYOUT, MIRRORED, MISSING, Inspection
from shapesight.odd.reference import CUES, OF_HOLES, Template
from shapesight.odd.traits import TRAITS

_SIDES = "right", "lower right", "bottom", "lower left", "left", "upper left", "top", "upper right"
_MOST_DIGITS = 4
_GROSS = 0.4  # A gap of this share of the radius spoils the fit, and an anomaly map places it better.

Writer = Callable[[float, int], str]
"""Writes a number, with so many more digits than usual."""


@dataclass(frozen=True, eq=False)
class Spread:
    """One cue that drew attention: the object's value among a sample of the others'."""

    label: str
    value: float
    others: Floats
    value_text: str
    others_text: str


@dataclass(frozen=True, eq=False)
class Finding:
    """``broad`` says that a gap runs along much of the outline."""

    reason: str
    spread: Spread
    place: Floats | None = None
    reach: float = 0.0
    broad: bool = False


def from_gap(
    one: Description, record: Array, template: Template, guessed: Bools | None, others: Floats, odd: bool
) -> tuple[Finding, Floats]:
    """The worst gap of one ring, and the template laid over the ring."""
    fit = fit_rings(ring_points(record), template.ring, guessed)
    gaps, at = fit.gaps[0], int(template.excess(fit)[0].argmax())
    tip = template.ring[at] + gaps[at] * outward_normals(template.ring)[at]
    drawn = in_pixels(fit.undo(np.append(template.ring, tip)), record, one.rows["to_pixels"])[0]
    radius = float(record["radius"][0] / np.abs(fit.turns[0]))
    others = others[np.isfinite(others)] * template.leeway[at]
    others = radius * np.minimum(others + template.slack[at], 5 * others)
    depth, finest = abs(gaps[at]) * radius, max(0.1 * one.rows["grain"][0], 0.001 * radius)

    is_hole, outside = guessed is None, gaps[at] > 0
    part, where = "hole" if is_hole else "outline", _side(drawn[-1] - record["centre"][0])
    spread, whose = _set_against(
        f"worst gap in the {part}",
        depth,
        others.clip(finest),
        lambda gap, more: format_length(gap, one.unit, 2 + more),
        odd,
        upper=True,
    )
    broad = bool(np.mean(np.abs(gaps) > abs(gaps[at]) / 3) > 0.2)
    broad |= bool(one.inspections and abs(gaps[at]) > _GROSS)
    if broad:
        what = f"{part} {spread.value_text} {'outside' if outside else 'inside'} the usual at the {where}"
    else:
        what = f"notch {spread.value_text} deep" if outside == is_hole else f"bump {spread.value_text} high"
        what += f" at the {where}" + " of the hole" * is_hole
    reach = 0 if broad else 1.3 * depth / one.pixel_sizes[0]
    return Finding(_joined(what, whose, "are", spread), spread, drawn[-1], reach, broad), drawn[:-1]


def from_trait(one: Description, cue: int, others: Floats, odd: bool) -> Finding:
    trait = TRAITS[CUES[cue]]
    value, others = float(trait.numbers(one.trait(CUES[cue]))[0]), trait.numbers(others)
    spread, whose = _set_against(
        trait.label, value, others, lambda each, more: trait.text(each, one.unit, more), odd
    )
    word = trait.higher if value > np.median(others) else trait.lower
    what = spread.value_text if trait.written == "count" else f"{trait.label} {spread.value_text}"
    reason = _joined(f"{word}: {what}", whose, "have", spread)
    if (cue in OF_HOLES and len(one.holes.values)) or (
        CUES[cue] == "holes" and value == 1 and not others.any()
    ):
        hole = one.holes.values[0]
        return Finding(
            reason, spread, hole["centre"].astype(float), 1.3 * hole["radius"] / one.pixel_sizes[0]
        )
    return Finding(reason, spread)


def from_appearance(one: Description, cue: int, value: float, others: Floats, odd: bool) -> Finding:
    name, others, place = CUES[cue], np.abs(others[np.isfinite(others)]), None
    if name == "brightness":
        word, label = "light" if value > 0 else "dark", "difference in brightness"
    elif name == "colour":
        word, label = "discoloured", "difference in colour"
    elif name == "look":
        word, label = "looks unlike the others", "difference in look"
    else:
        offset = one.rows["surface"]["places"][0, int(name == "light spot")].astype(np.float64)
        place = one.rows["outer"]["centre"][0] + offset
        word, label = f"{name} at the {_where(one, place)}", "contrast"
    spread, whose = _set_against(
        label, 100 * abs(value), 100 * others, lambda each, more: f"{each:.{more}f} %", odd, upper=True
    )
    return Finding(_joined(f"{word}: {label} {spread.value_text}", whose, "are", spread), spread, place)


def from_inspection(one: Description, found: Inspection) -> Finding:
    sound = found.others[found.others <= 1]
    spread, whose = _set_against(
        "anomaly score",
        found.oddness,
        sound,
        lambda each, more: f"{each:.{1 + more}f}",
        found.oddness > 1,
        upper=True,
    )
    width = 2 * np.sqrt(abs(Outlines.from_rings([found.outline]).ring_areas().sum()) / np.pi)
    across = format_length(width * one.pixel_sizes[0], one.unit)
    where = f"at the {_where(one, found.place)}, about {across} across"
    tone = "light" if found.lighter > 0.5 else "dark" if found.lighter < -0.5 else "unusual"
    what = {LAYOUT: f"something missing or out of place {where}"}.get(found.fault, f"{tone} spot {where}")
    reason = _joined(f"{what}: anomaly score {spread.value_text}", whose and "sound ones", "are", spread)
    fixed = {MISSING: "a part is missing", MIRRORED: "wrong-handed: the mirror image of the good ones"}
    return Finding(fixed.get(found.fault, reason), spread, found.place, width / 2)


def _set_against(
    label: str, value: float, others: Floats, write: Writer, odd: bool, *, upper: bool = False
) -> tuple[Spread, str]:
    """A value beside the others' range, or their ``upper`` end alone; and whose range that is.

    An ``odd`` value always lies outside the range as it is written. Others that reach as far, as coarser
    objects may without being odd, are left out of it, and the words say so.
    """
    quoted, whose = others, "the others"
    if odd and len(others):
        quoted = others[others < value] if upper or value > np.median(others) else others[others > value]
        if len(quoted) < len(others):
            whose = f"{100 * len(quoted) // len(others)} % of the others"
    if not len(quoted):
        return Spread(label, value, others, write(value, 0), "unknown"), ""
    for more in range(_MOST_DIGITS):
        text, low, high = (write(float(each), more) for each in (value, quoted.min(), quoted.max()))
        if not odd or text not in (low, high):
            break
    span = f"within {high}" if upper else low if low == high else f"{low} to {high}"
    return Spread(label, value, others, text, span), whose


def _joined(what: str, whose: str, verb: str, spread: Spread) -> str:
    return f"{what}; {whose} {verb} {spread.others_text}" if whose else what


def _where(one: Description, place: Floats) -> str:
    offset = place - one.rows["outer"]["centre"][0]
    central = np.hypot(*offset) < 0.2 * one.rows["outer"]["radius"][0] / one.pixel_sizes[0]
    return "centre" if central else _side(offset)


def _side(offset: Floats) -> str:
    return _SIDES[round(np.arctan2(offset[1], offset[0]) / (np.pi / 4)) % 8]
