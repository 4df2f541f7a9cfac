"""Pascal VOC: an XML file for each picture."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from shapesight.io.annotations import entries
from shapesight.io.annotations.entries import Entry, Mark, expecting, is_set


def read(path: Path, name: str, root: Element) -> Iterator[Entry]:
    """The file's own name comes first, since the one stated inside is often stale."""
    size = root.findtext("size/width"), root.findtext("size/height")
    yield Entry(
        str(path),
        path,
        (name, (root.findtext("filename") or name).strip()),
        partial(_marks, path, root),
        size,
    )


def _marks(path: Path, root: Element, *_: object) -> Iterator[Mark]:
    for number, entry in enumerate(root.findall("object"), 1):
        with expecting(where := f"{path}, object {number}", "needs a bndbox with xmin, ymin, xmax and ymax"):
            name = entry.findtext("name", "").strip()
            sides = [entry.findtext(f"bndbox/{key}", "").strip() for key in ("xmin", "ymin", "xmax", "ymax")]
            x0, y0, x1, y1 = map(float, sides)
            # Whole pixels count from 1 and include the last. CVAT writes places, with decimals.
            first = not any("." in side for side in sides)
            degrees = float(entry.findtext("attributes/attribute[name='rotation']/value") or 0)
            mark = entries.rectangle(
                where, name, (min(x0, x1) - first, min(y0, y1) - first, max(x0, x1), max(y0, y1)), degrees
            )
            if ring := [each.text for each in entry.findall("polygon/*") if each.tag[0] in "xy"]:
                mark = mark._replace(outline=entries.polygons(where, name, [ring]).outline)
            yield mark._replace(ignore=is_set(entry.findtext("difficult")))
