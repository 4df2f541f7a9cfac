"""How well shapes are named: on public silhouettes, leaves and handwriting, and how strangers are refused."""

from pathlib import Path

import harness
import numpy as np

from shapesight.match.distance import distances, outlines_of
from shapesight.match.rerank import diffuse
from shapesight.name.library import Library
from shapesight.pipelines.shapes import read_shapes

DRAWS = 5


def labelled(folder: Path):
    shapes = read_shapes(folder)
    return np.array(shapes), np.array([Path(shape.source).parent.name for shape in shapes])


def draw_examples(rng, names, count, among=None):
    """A mask of ``count`` random shapes of each name."""
    chosen = np.zeros(len(names), bool)
    for name in np.unique(names) if among is None else among:
        chosen[rng.choice(np.flatnonzero(names == name), count, replace=False)] = True
    return chosen


def bullseye(table, names):
    return 100 * (names[table.argsort(axis=1)[:, :40]] == names[:, None]).sum(axis=1).mean() / 20


def from_examples(label, shapes, names, count, method="elastic", draws=DRAWS):
    rng, right = np.random.default_rng(0), []
    for _ in range(draws):
        chosen = draw_examples(rng, names, count)
        library = Library.from_shapes(shapes[chosen], names[chosen], method=method)
        right.append(library.name(shapes[~chosen])["name"] == names[~chosen])
    harness.show(f"{label}, named from {count} a name by {method}", 100 * np.mean(right), "%")


def strangers(shapes, names, count):
    rng, kinds, figures = np.random.default_rng(0), np.unique(names), []
    for _ in range(DRAWS):
        taught = rng.choice(kinds, len(kinds) // 2, replace=False)
        chosen = draw_examples(rng, names, count, taught)
        library = Library.from_shapes(shapes[chosen], names[chosen])
        misfits, familiar = library.misfit(outlines_of(shapes[~chosen])), np.isin(names[~chosen], taught)
        kept, other = misfits[familiar], misfits[~familiar]
        figures.append([(kept <= 1).mean(), (other > 1).mean(), (other > np.quantile(kept, 0.95)).mean()])
    labels = "known kept", "strangers refused", "refused at 95 % kept"
    for label, value in zip(labels, np.mean(figures, axis=0), strict=True):
        harness.show(f"MPEG-7, half the names taught from {count}: {label}", 100 * value, "%")


def handwriting(folder, upright):
    right = []
    for run in sorted(folder.iterdir()):
        shapes, names = labelled(run / "test")
        right.append(Library.from_shapes(*labelled(run / "examples"), upright).name(shapes)["name"] == names)
    harness.show(f"Omniglot, one example, {'upright' if upright else 'any turn'}", 100 * np.mean(right), "%")


def main():
    parser = harness.parser(__doc__, data=True)
    data = parser.parse_args().data
    if data is None:
        parser.error("give --data, a folder that holds mpeg7, leaves, omniglot and outlines")
    shapes, names = labelled(data / "mpeg7")
    table = distances(shapes)
    harness.show("MPEG-7 bullseye", bullseye(table, names), "%")
    harness.show("MPEG-7 bullseye, re-ranked", bullseye(diffuse(table), names), "%")
    from_examples("MPEG-7", shapes, names, 1)
    from_examples("MPEG-7", shapes, names, 1, "correlation", draws=1)
    for count in 1, 3, 10:
        strangers(shapes, names, count)
    from_examples("Leaves", *labelled(data / "leaves"), 3)
    for upright in True, False:
        handwriting(data / "omniglot", upright)
    for folder in sorted((data / "outlines").iterdir()):
        shapes, names = labelled(folder)
        nearest = (distances(shapes) + np.eye(len(shapes)) * 9).argmin(axis=1)
        harness.show(
            f"{folder.name}: the nearest other is of the same group",
            100 * np.mean(names[nearest] == names),
            "%",
        )


if __name__ == "__main__":
    main()
