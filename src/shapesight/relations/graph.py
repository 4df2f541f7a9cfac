"""Relation graphs, after the CGRAPH program of CLARET-2."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import grey
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.table import locate, measure_objects
from shapesight.io.atomic import atomic_path
from shapesight.io.guards import PathLike, import_extra
from shapesight.io.pictures import as_picture
from shapesight.relations.attributes import angles_between, flat_attributes, surface_attributes
from shapesight.relations.borders import Borders
from shapesight.relations.surfaces import Surfaces, measure_surfaces
from shapesight.relations.valency import bridges, near_pairs, select

if TYPE_CHECKING:
    import pandas as pd

POOLS = "all", "adjacent"
MOST_RELATIONS = 20_000_000
_NODE_COLUMNS = "name", "x", "y", "area", "feret_max", "intensity_mean"


@dataclass(frozen=True, eq=False, repr=False)
class RelationGraph:
    """A picture's objects and their relations. Each relation stands twice, once in each direction.

    Attributes
    ----------
    objects
        The nodes.
    edges : (m, 2) array
        The rows of each relation's source and target in ``objects``.
    columns
        The table of relations: ``source`` and ``target`` ids, then the attributes.
    centres : (n, 3) array
        Where the objects lie. ``z`` is 0 without a range image.
    """

    objects: Objects
    edges: Ints
    columns: dict[str, Array]
    centres: Floats

    def __len__(self) -> int:
        return len(self.edges)

    def __repr__(self) -> str:
        return f"<RelationGraph: {len(self.objects)} objects, {len(self)} relations>"

    def angle(self, a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike | None = None) -> Floats:
        """The angle among three or four objects, given by their rows or by arrays of rows.

        For three, it is the angle at ``b`` from ``a`` to ``c``. For four, it is from the line ``a`` to
        ``b`` to the line ``c`` to ``d``. It is in space if there is a range image, in degrees from -180
        to 180, and positive if anticlockwise on screen.
        """
        start, end, other_start, other_end = (
            self.centres[np.asarray(rows)] for rows in ((b, a, b, c) if d is None else (a, b, c, d))
        )
        return angles_between(end - start, other_end - other_start)

    def to_pandas(self) -> "pd.DataFrame":
        """The relations as a table."""
        import pandas as pd

        return pd.DataFrame(self.columns)

    def to_networkx(self) -> Any:
        """A ``networkx.DiGraph`` whose nodes are the objects' ids. Needs the ``graph`` extra."""
        graph = require_networkx().DiGraph()
        nodes = {name: self.objects[name] for name in _NODE_COLUMNS if name in self.objects.columns}
        graph.add_nodes_from(zip(self.objects["id"].tolist(), _records(nodes), strict=True))
        graph.add_edges_from(
            (edge.pop("source"), edge.pop("target"), edge) for edge in _records(self.columns)
        )
        return graph

    def write_graphml(self, path: PathLike) -> None:
        """Save the graph for Gephi, Cytoscape, igraph or yEd. Needs the ``graph`` extra."""
        with atomic_path(path) as draft:
            require_networkx().write_graphml(self.to_networkx(), draft)


@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """How a graph is built. ``relate`` describes each."""

    pool: str = "all"
    valency: tuple[int, int] | None = (3, 6)
    connect: bool = True
    depth: Any = None
    focal: float | None = None

    def __post_init__(self) -> None:
        if self.pool not in POOLS:
            raise UsageError(f"pool must be one of {', '.join(POOLS)}, got {self.pool!r}")
        if self.valency is not None and not (
            np.shape(self.valency) == (2,) and 1 <= self.valency[0] <= self.valency[1]
        ):
            raise UsageError(
                f"valency must be a least and a most, with 1 <= least <= most; got {self.valency}"
            )
        if self.focal is not None and (self.depth is None or not 0 < self.focal < np.inf):
            raise UsageError("focal must be a length in pixels above 0, and needs a range image as depth")


def relate(objects: Objects, **settings: Any) -> RelationGraph:
    """Build the relation graph of one picture's objects.

    Parameters
    ----------
    objects
        From ``scan``, ``find`` or ``measure``.
    pool : {"all", "adjacent"}, default "all"
        Whether any two objects may be related, or only those that share a border.
    valency : (least, most) or None, default (3, 6)
        The number of relations that each object should get from the pool. None keeps the whole pool.
    connect : bool, default True
        Join separate pieces of the graph by their shortest links, marked in the ``bridge`` column.
    depth : path or (height, width) array, optional
        A range image, which adds the 3-D attributes. 0 and NaN are no reading.
    focal : float, optional
        The range camera's focal length in pixels. Without it, the view is taken to be parallel and the
        depths to be in pixel widths.
    """
    return build_graph(objects, GraphSettings(**settings))


def build_graph(objects: Objects, settings: GraphSettings) -> RelationGraph:
    objects, valency = _measured(objects), settings.valency
    flat = np.column_stack([objects["x"], objects["y"]])
    borders = Borders()
    borders.add(objects.runs)
    surfaces = None if settings.depth is None else _surfaces(objects, settings.depth, settings.focal)
    centres = flat if surfaces is None or np.isnan(surfaces.centres).any() else surfaces.centres

    pairs = borders.shared()[0] if settings.pool == "adjacent" else _all_pairs(centres, valency)
    if valency:
        pairs = select(pairs, centres, *valency)
    joins = bridges(pairs, centres, flat, valency[1] if valency else None) if settings.connect else pairs[:0]
    edges = np.concatenate([pairs, pairs[:, ::-1], joins, joins[:, ::-1]])
    order = np.argsort(edges @ [len(objects), 1])
    edges = edges[order]

    columns = {"source": objects["id"][edges[:, 0]], "target": objects["id"][edges[:, 1]]}
    columns |= flat_attributes(objects, flat, borders, edges)
    if surfaces:
        columns |= surface_attributes(surfaces, edges)
    columns["bridge"] = order >= 2 * len(pairs)
    return RelationGraph(
        objects, edges, columns, surfaces.centres if surfaces else np.pad(flat, [(0, 0), (0, 1)])
    )


def _measured(objects: Objects) -> Objects:
    if len(set(zip(objects.columns.get("image", []), objects.columns.get("page", []), strict=False))) > 1:
        raise InputError("the objects come from several pictures; relate those of one at a time")
    if "x" not in objects.columns:
        objects = objects.with_columns(locate(objects))
    if "id" not in objects.columns:
        objects = objects.with_columns({"id": np.arange(1, len(objects) + 1)})
    return objects if "area" in objects.columns else measure_objects(objects)


def _all_pairs(centres: Floats, valency: tuple[int, int] | None) -> Ints:
    count = len(centres)
    size = count * (min(2 * valency[1], count - 1) if valency else count - 1)
    if size > MOST_RELATIONS:
        raise InputError(
            f"{count:,} objects make a pool of {size:,} relations, and the limit is {MOST_RELATIONS:,}; "
            "give a valency such as 3,6"
        )
    return near_pairs(centres, valency[1]) if valency else np.transpose(np.triu_indices(count, 1))


def _surfaces(objects: Objects, depth: Any, focal: float | None) -> Surfaces:
    ranges, picture = as_picture(depth), objects.picture
    label = ranges.name or "the range image"
    if ranges.channels > 1:
        raise InputError(f"{label}: a range image has one channel, not {ranges.channels}")
    width, height = (
        picture.box[2:] if picture else objects.runs.values.max(axis=0, initial=0)[[2, 0]] + [0, 1]
    )
    if ranges.width < width or ranges.height < height or (picture and ranges.box != picture.box):
        raise InputError(
            f"{label}: is {ranges.width} x {ranges.height}, but the picture is {width} x {height}"
        )
    values, valid = ranges.window(ranges.box)
    depths = grey(values)
    depths[(depths == 0) if valid is None else (depths == 0) | ~valid] = np.nan
    return measure_surfaces(objects.runs, depths, focal)


def _records(columns: dict[str, Array]) -> list[dict[str, Any]]:
    """A dict for each row, of plain Python values. An undefined value is left out."""
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [{name: value for name, value in zip(columns, row, strict=True) if value == value} for row in rows]


def require_networkx() -> Any:
    return import_extra("networkx", "graph", "Exporting a graph")
