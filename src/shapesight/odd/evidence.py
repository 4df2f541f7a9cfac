"""Why one object is odd: a sentence, a place, and what a report needs to draw it."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.types import Array, Bools, Floats
from shapesight.core.units import format_length
from shapesight.odd.description import Description, in_pixels, ring_points
from shapesight.odd.fitting import fit_rings, outward_normals
from shapesight.odd.reference import ABSTRACT, CUES, FORM, OF_HOLES, OUTLINE, SPOT, ReferenceModel, Template
from shapesight.odd.traits import SIZES, TRAITS

_SIDES = "right", "lower right", "bottom", "lower left", "left", "upper left", "top", "upper right"
_LENGTH, _AREA, _ELONGATION = map(CUES.index, ("length", "area", "elongation"))
_SHOWN = 3
_NOWHERE = np.full(2, np.nan), 0.0


@dataclass(frozen=True, eq=False)
class Spread:
    """One cue that drew attention: the object's value among a sample of the others'."""

    label: str
    value: float
    others: Floats
    value_text: str
    others_text: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """What makes one object odd, or what comes nearest to it. Points are in the picture's pixels.

    Attributes
    ----------
    place, reach
        Where the defect is, NaN if the object is odd as a whole; and about how far it extends.
    outline, usual
        The object's outer ring and largest hole, and those of its kind laid over them.
    spreads
        The cues that drew attention, the one in ``reason`` first.
    """

    reason: str
    place: Floats
    reach: float
    outline: list[Floats]
    usual: list[Floats]
    spreads: list[Spread]


@dataclass(frozen=True, eq=False)
class _Finding:
    reason: str
    spread: Spread
    place: Floats | None = None
    reach: float = 0.0
    broad: bool = False


def explain(one: Description, reference: ReferenceModel, ratings: Floats) -> Evidence:
    """The evidence on a description of one object, given its rating on each cue."""
    others, findings = reference.values, {}
    outline: list[Floats] = []
    laid: list[Floats] = []
    rings = (one.rows["outer"], reference.outline, one.guessed), (one.holes.values, reference.hole, None)
    for cue, (record, template, guessed) in enumerate(rings):
        outline.extend(in_pixels(ring_points(record), record, one.rows["to_pixels"]))
        if template is not None and len(record):
            findings[cue], ring = _gap(one, record, template, guessed, others[:, cue])
            laid.append(ring)

    cues = _attended(ratings, {cue for cue, finding in findings.items() if finding.broad})
    for cue in set(cues) - set(findings):
        findings[cue] = _spot(one, others[:, cue]) if cue == SPOT else _trait(one, cue, others[:, cue])
    if (name := CUES[cues[0]]) in SIZES:  # The fit took the difference in size away.
        factor = np.exp((np.median(others[:, cues[0]]) - one.trait(name)[0]) / SIZES[name])
        laid = [(ring - laid[0].mean(axis=0)) * factor + laid[0].mean(axis=0) for ring in laid]
    placed = [
        findings[cue] for cue in cues if cue == cues[0] or (ratings[cue] > 1 and not findings[cue].broad)
    ]
    place, reach = next(((each.place, each.reach) for each in placed if each.place is not None), _NOWHERE)
    return Evidence(placed[0].reason, place, reach, outline, laid, [findings[cue].spread for cue in cues])


def _attended(ratings: Floats, broad: set[int]) -> list[int]:
    """The cues to tell of. Of those that flag the object, the one that a reader can best act on is first."""
    ratings = ratings.copy()
    ratings[OUTLINE], ratings[FORM] = max(ratings[OUTLINE], ratings[FORM]), -1
    cues = np.argsort(-ratings, kind="stable").tolist()
    # "Bent" or "too few holes" says more than the gap that it leaves, and a gap more than "lobed".
    vagueness = {_ELONGATION: 1, _AREA: 2} | dict.fromkeys(broad, 4) | dict.fromkeys([*ABSTRACT, SPOT], 5)
    if ratings[_ELONGATION] <= 1:  # An object that is larger all over is not called long.
        vagueness[_LENGTH] = 3
    flags = [cue for cue in cues if ratings[cue] > max(1, ratings.max() / 5)]
    first = min(flags, key=lambda cue: vagueness.get(cue, 0), default=cues[0])
    return [first, *(cue for cue in cues if cue != first and ratings[cue] > 0.75)][:_SHOWN]


def _gap(
    one: Description, record: Array, template: Template, guessed: Bools | None, others: Floats
) -> tuple[_Finding, Floats]:
    """The worst gap of one ring, and the template laid over the ring."""
    fit = fit_rings(ring_points(record), template.ring, guessed)
    gaps, at = fit.gaps[0], int(template.excess(fit)[0].argmax())
    tip = template.ring[at] + gaps[at] * outward_normals(template.ring)[at]
    drawn = in_pixels(fit.undo(np.append(template.ring, tip)), record, one.rows["to_pixels"])[0]
    radius = float(record["radius"][0] / np.abs(fit.turns[0]))
    others = others[np.isfinite(others)] * template.leeway[at]
    others = radius * np.minimum(others + template.slack[at], 5 * others)
    depth = abs(gaps[at]) * radius
    finest = max(0.1 * one.rows["grain"][0], 0.001 * radius)
    size, within = (format_length(gap, one.unit) for gap in (depth, others.max(initial=finest)))

    is_hole, outside = guessed is None, gaps[at] > 0
    part, where = "hole" if is_hole else "outline", _side(drawn[-1] - record["centre"][0])
    broad = bool(np.mean(np.abs(gaps) > abs(gaps[at]) / 3) > 0.2)
    if broad:
        what = f"{part} {size} {'outside' if outside else 'inside'} the usual at the {where}"
    else:
        what = f"notch {size} deep" if outside == is_hole else f"bump {size} high"
        what += f" at the {where}" + " of the hole" * is_hole
    spread = Spread(f"worst gap in the {part}", depth, others, size, f"within {within}")
    reach = 0 if broad else 1.3 * depth / one.pixel_sizes[0]
    return _Finding(f"{what}; the others are within {within}", spread, drawn[-1], reach, broad), drawn[:-1]


def _trait(one: Description, cue: int, others: Floats) -> _Finding:
    trait = TRAITS[CUES[cue]]
    value, others = float(trait.numbers(one.trait(CUES[cue]))[0]), trait.numbers(others)
    text, low, high = (trait.text(number, one.unit) for number in (value, others.min(), others.max()))
    span = low if low == high else f"{low} to {high}"
    word = trait.higher if value > np.median(others) else trait.lower
    what = text if trait.written == "count" else f"{trait.label} {text}"
    reason = f"{word}: {what}; the others have {span}"
    spread = Spread(trait.label, value, others, text, span)
    if (cue in OF_HOLES and len(one.holes.values)) or (
        CUES[cue] == "holes" and value == 1 and not others.any()
    ):
        hole = one.holes.values[0]
        return _Finding(
            reason, spread, hole["centre"].astype(float), 1.3 * hole["radius"] / one.pixel_sizes[0]
        )
    return _Finding(reason, spread)


def _spot(one: Description, others: Floats) -> _Finding:
    spot = one.rows["spot"][0]
    offset = spot["place"] - one.rows["outer"]["centre"][0]
    central = np.hypot(*offset) < 0.2 * one.rows["outer"]["radius"][0] * np.abs(one.rows["to_pixels"]).max()
    tone = "light" if spot["lighter"] > 0.6 else "dark" if spot["lighter"] < -0.6 else "unusual"
    where = f"{'centre' if central else _side(offset)}, about {format_length(spot['width'], one.unit)} across"
    typical = max(float(np.median(others)), 0.1)
    value, others = spot["oddness"] / typical, others / typical
    most = f"{others.max(initial=1):.1f}"
    reason = f"{tone} spot at the {where}, {value:.1f} times the usual blemish; good ones are within {most}"
    spread = Spread("worst spot over the usual", value, others, f"{value:.1f}", f"within {most}")
    return _Finding(reason, spread, spot["place"].astype(np.float64), spot["width"] / one.pixel_sizes[0])


def _side(offset: Floats) -> str:
    return _SIDES[round(np.arctan2(offset[1], offset[0]) / (np.pi / 4)) % 8]
