"""Why one object is odd: a sentence, a place, and what a report needs to draw it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats
from shapesight.geometry.pose import as_complex
from shapesight.odd.description import Description, in_pixels, ring_points
from shapesight.odd.findings import Finding, Spread, from_appearance, from_gap, from_inspection, from_trait
from shapesight.odd.inspection import MIRRORED, MISSING, Inspection
from shapesight.odd.reference import ABSTRACT, APPEARANCES, CUES, FORM, OUTLINE, SPOT, ReferenceModel
from shapesight.odd.traits import SIZES

_LENGTH, _AREA, _ELONGATION, _LOOK = map(CUES.index, ("length", "area", "elongation", "look"))
_SHOWN = 3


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
    inspection
        The anomaly map, if its pixels were compared with other photos'.
    nearest : (rows, columns, 3) uint8, optional
        The good example that is most like it.
    """

    reason: str
    place: Floats
    reach: float
    outline: list[Floats]
    usual: list[Floats]
    spreads: list[Spread]
    inspection: Inspection | None = None
    nearest: Array | None = None
    _placed_by: int = -1

    @cached_property
    def defect(self) -> list[Floats]:
        """The rings of the defect's outline; none if it has none."""
        if self._placed_by == SPOT and self.inspection is not None:
            return self.inspection.outline
        if 0 <= self._placed_by < len(self.usual):
            return _between(self.outline[self._placed_by], self.usual[self._placed_by], self.place)
        return []

    @property
    def area(self) -> float:
        """Of the defect, in pixels; NaN if it has no outline."""
        return float(abs(Outlines.from_rings([self.defect]).ring_areas().sum())) if self.defect else np.nan


def explain(
    one: Description, reference: ReferenceModel | None, ratings: Floats, appearance: Floats
) -> Evidence:
    """The evidence on a description of one object, given its ratings and its values of appearance.

    With no ``reference``, its outline was not compared.
    """
    findings: dict[int, Finding] = {}
    inspection = one.inspections[0] if one.inspections else None
    outline: list[Floats] = []
    laid: list[Floats] = []
    for cue, (record, guessed) in enumerate([(one.rows["outer"], one.guessed), (one.holes.values, None)]):
        outline.extend(in_pixels(ring_points(record), record, one.rows["to_pixels"]))
        if reference and (template := (reference.outline, reference.hole)[cue]) and len(record):
            findings[cue], ring = from_gap(
                one, record, template, guessed, reference.values[:, cue], ratings.max() > 1
            )
            laid.append(ring)

    cues = _attended(ratings, {cue for cue, finding in findings.items() if finding.broad})
    if inspection is not None and (reference is None or inspection.fault in (MISSING, MIRRORED)):
        cues = [SPOT]
    for cue in set(cues) - set(findings):
        if cue == SPOT and inspection is not None:
            findings[cue] = from_inspection(one, inspection)
        elif reference is not None and cue in APPEARANCES:
            value = float(appearance[APPEARANCES.index(cue)])
            findings[cue] = from_appearance(one, cue, value, reference.values[:, cue], ratings[cue] > 1)
        elif reference is not None:
            findings[cue] = from_trait(one, cue, reference.values[:, cue], ratings[cue] > 1)
    if (
        reference is not None and (name := CUES[cues[0]]) in SIZES
    ):  # The fit took the difference in size away.
        factor = np.exp((np.median(reference.values[:, cues[0]]) - one.trait(name)[0]) / SIZES[name])
        laid = [(ring - laid[0].mean(axis=0)) * factor + laid[0].mean(axis=0) for ring in laid]

    sure = [cue for cue in cues if cue == cues[0] or (ratings[cue] > 1 and not findings[cue].broad)]
    placed_by = next((cue for cue in sure if findings[cue].place is not None), -1)
    place, reach = (findings[placed_by].place, findings[placed_by].reach) if placed_by >= 0 else (None, 0.0)
    if place is None and inspection is not None:
        placed_by = SPOT if inspection.oddness > 1 else -1
        place = inspection.place if placed_by == SPOT else one.rows["outer"]["centre"][0].astype(np.float64)
    reason, spreads = findings[cues[0]].reason, [findings[cue].spread for cue in cues]
    place = np.full(2, np.nan) if place is None else place
    return Evidence(reason, place, reach, outline, laid, spreads, inspection, None, placed_by)


def _attended(ratings: Floats, broad: set[int]) -> list[int]:
    """The cues to tell of. Of those that flag the object, the one that a reader can best act on is first."""
    ratings = ratings.copy()
    ratings[OUTLINE], ratings[FORM] = max(ratings[OUTLINE], ratings[FORM]), -1
    cues = np.argsort(-ratings, kind="stable").tolist()
    # "Bent" or "too few holes" says more than the gap that it leaves, and a gap more than "lobed".
    vagueness = {_ELONGATION: 1, _AREA: 2, SPOT: 4} | dict.fromkeys(APPEARANCES, 4) | dict.fromkeys(broad, 5)
    vagueness |= dict.fromkeys([*ABSTRACT, _LOOK], 6)
    if ratings[_ELONGATION] <= 1:  # An object that is larger all over is not called long.
        vagueness[_LENGTH] = 3
    flags = [cue for cue in cues if ratings[cue] > max(1, ratings.max() / 5)]
    first = min(flags, key=lambda cue: vagueness.get(cue, 0), default=cues[0])
    return [first, *(cue for cue in cues if cue != first and ratings[cue] > 0.75)][:_SHOWN]


def _between(ring: Floats, usual: Floats, place: Floats) -> list[Floats]:
    """The region at ``place`` that lies inside only one of two rings."""
    import shapely

    first, second = (shapely.Polygon(each).buffer(0) for each in (ring, usual))
    # Slivers along the rest of the outline would join the defect.
    thin = 0.15 * np.abs(as_complex(usual) - complex(*place)).min()
    regions = shapely.get_parts(first.symmetric_difference(second).buffer(-thin).buffer(thin))
    if not len(regions := regions[~shapely.is_empty(regions)]):
        return []
    region = regions[shapely.distance(regions, shapely.Point(place)).argmin()]
    return [shapely.get_coordinates(each)[:-1] for each in shapely.get_rings(shapely.orient_polygons(region))]
