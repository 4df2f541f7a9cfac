"""Maruyama's first and second choice, and fitting them to a user's own picks."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Floats
from shapesight.io.tables import read_table
from shapesight.odd.attention import WEIGHTS, Choice, ChoiceRule, choose, fit_weights
from shapesight.odd.features import Encoding, shape_features
from shapesight.odd.kinds import FEWEST
from shapesight.pipelines.shapes import read_shape

RANKS = "first", "second"

_LARGEST_SET = 200
_PICKED = dict.fromkeys(("x", "yes", "true"), 1) | dict.fromkeys(("", "no", "false"), 0)


def choose_odd(
    shapes: Sequence[Shape],
    rule: ChoiceRule | None = None,
    *,
    encoding: Encoding = "centroid",
    outer: bool = False,
) -> Choice:
    """Which of a few different shapes a person would call odd, by Maruyama's model.

    Parameters
    ----------
    rule
        The weights, the attention and how they are summed. The default is the paper's best setting.
    encoding
        Where each shape's rays start: at its ``centroid``, or at a point of its ``kernel``.
    outer
        End each ray at its outermost crossing, not its innermost.

    Examples
    --------
    >>> boxes = [[[0, 0], [side, 0], [side, 4], [0, 4]] for side in (4, 5, 6)]
    >>> choose_odd([Shape.from_outline(xy) for xy in [*boxes, [[0, 0], [6, 0], [3, 5]]]]).first
    3
    """
    return choose(_features(shapes, encoding, outer), rule or ChoiceRule())


def fit_choices(
    sets: Sequence[Sequence[Shape]],
    picks: Sequence[int | Sequence[int]],
    rule: ChoiceRule | None = None,
    *,
    encoding: Encoding = "centroid",
    outer: bool = False,
) -> ChoiceRule:
    """Fit a rule's weights to the shape, or shapes, picked as odd in each set. Positions count from 0."""
    positions = [np.atleast_1d(picked).tolist() for picked in picks]
    if len(sets) != len(positions):
        raise InputError(f"there are {len(sets)} sets and picks for {len(positions)}")
    for index, (shapes, picked) in enumerate(zip(sets, positions, strict=True)):
        if not picked or not set(picked) <= set(range(len(shapes))):
            raise InputError(f"set {index} needs a pick from 0 to {len(shapes) - 1}, got {picked}")
    return fit_weights(
        [_features(shapes, encoding, outer) for shapes in sets], positions, rule or ChoiceRule()
    )


def choose_rule(weights: int | None, picks: Path | None) -> ChoiceRule:
    """The rule with one of Maruyama's weight vectors, or fitted from it to a table of picks."""
    rule = ChoiceRule(WEIGHTS[weights or 3])
    return rule if picks is None else fit_choices(*read_picks(picks), rule)


def choice_column(paths: Sequence[Path], rule: ChoiceRule) -> Array:
    """``first`` and ``second`` beside the files chosen, and nothing beside the rest."""
    if len(paths) > _LARGEST_SET:
        raise UsageError(
            f"a choice is among a few shapes: at most {_LARGEST_SET}, and there are {len(paths):,}"
        )
    choice, column = choose_odd([read_shape(path) for path in paths], rule), np.full(len(paths), "", object)
    column[[choice.first, choice.second]] = RANKS
    return column


def read_picks(path: Path) -> tuple[list[list[Shape]], list[list[int]]]:
    """The sets and picks in a table of ``set, image, picked``. Images lie relative to the table."""
    table = read_table(path, ["set", "image", "picked"])
    sets: dict[str, tuple[list[Shape], list[int]]] = {}
    for row, (name, image, mark) in enumerate(zip(*map(table.text, ("set", "image", "picked")), strict=True)):
        if not (name and image):
            raise table.error(row, "needs both a set and an image")
        if (chosen := _is_picked(mark)) is None:
            raise table.error(row, f"picked must be 1, x, yes or true, or else empty; got {mark!r}")
        shapes, picked = sets.setdefault(unicodedata.normalize("NFKC", name).casefold(), ([], []))
        if chosen:
            picked.append(len(shapes))
        try:
            shapes.append(read_shape(path.parent / image))
        except InputError as error:
            raise table.error(row, str(error)) from error
    if not sets:
        raise InputError(f"{path}: holds no picks")
    for name, (shapes, picked) in sets.items():
        if len(shapes) < FEWEST or not picked:
            raise InputError(f"{path}: set {name!r} needs at least {FEWEST} shapes, with one of them picked")
    return [shapes for shapes, _ in sets.values()], [picked for _, picked in sets.values()]


def _is_picked(mark: str) -> bool | None:
    try:
        return {0.0: False, 1.0: True}.get(float(_PICKED.get(mark.lower(), mark)))
    except ValueError:
        return None


def _features(shapes: Sequence[Shape], encoding: Encoding, outer: bool) -> dict[str, Floats]:
    if len(shapes) < FEWEST:
        raise InputError(f"a choice needs at least {FEWEST} shapes, got {len(shapes)}")
    return shape_features(shapes, encoding=encoding, outer=outer)
