"""Telling which picture a name in an annotation, or the name of a label image, stands for."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from shapesight.core.errors import InputError
from shapesight.io.annotations.base import UNREADABLE, Size
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.pictures import PICTURE_SUFFIXES, open_pictures

_MASK_ENDING = re.compile(
    r"[ _.-](cp_masks|masks?|labels?|seg|gt|simple[ _]segmentation|object[ _]identities)$", re.I
)
_ROBOFLOW_ENDING = re.compile(r"(_(jpe?g|png|bmp|tiff?|webp))?\.rf\.\w{20,}(\.\w+)?$", re.IGNORECASE)
_LABEL_STUDIO_PREFIX = re.compile(r"^.*\?d=|(?<![^/])[0-9a-f]{8}(-|__)(?=[^/]+$)")


class _Claim(NamedTuple):
    """How well a name fits a picture: the less ``doubt`` and the more ``depth`` of path, the better."""

    doubt: int
    depth: int
    pictures: list[Path]


class Catalogue:
    """The pictures that annotations may refer to. Sizes that are not given are read when needed."""

    def __init__(self, pictures: Iterable[Path] | Mapping[Path, Size]) -> None:
        self.paths = list(pictures)
        self._sizes = dict(pictures) if isinstance(pictures, Mapping) else {}
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in self.paths:
            whole = _parts(os.path.normpath(Path(path).absolute()))
            for parts in {whole, _without_suffix(whole)}:
                for start in range(len(parts)):
                    self._by_ending[parts[start:]].append(path)

    def size(self, picture: Path) -> Size:
        if picture not in self._sizes:
            first = next(open_pictures(picture))
            self._sizes[picture] = first.width, first.height
        return self._sizes[picture]

    def check_size(self, picture: Path, stated: Sequence[float], where: str) -> None:
        """Refuse annotations that were made on a picture of another width and height."""
        size = self.size(picture)
        if size not in (tuple(stated), UNREADABLE):
            turned = "; was it annotated before its EXIF rotation?" if tuple(stated) == size[::-1] else ""
            raise InputError(
                f"{where}: is for {stated[0]:g} x {stated[1]:g} pixels,"
                f" but {picture} has {size[0]} x {size[1]}{turned}"
            )

    def candidates(self, names: Sequence[str]) -> list[Path]:
        """The pictures that may go by one of these names."""
        return self._claim(names).pictures

    def resolve(self, mentions: Sequence[tuple[str, Sequence[str]]]) -> list[Path | None]:
        """The picture that each mention means, or None if it is not among these.

        A mention is where it stands, and the names that it gives, the most trusted first. Of mentions
        that name different files and fit one picture, the one that fits best has it.
        """
        claims = [self._claim(names) for _, names in mentions]
        meant: list[Path | None] = [None] * len(mentions)
        holders: dict[Path, int] = {}
        for index in sorted(range(len(claims)), key=lambda at: (claims[at].doubt, -claims[at].depth)):
            (where, (name, *_)), (doubt, depth, pictures) = mentions[index], claims[index]
            if not name:
                raise InputError(f"{where}: names no picture")
            if len(pictures) > 1:
                raise InputError(
                    f"{where}: {name!r} could be {pictures[0]} or {pictures[1]}; give more of its path"
                )
            for picture in pictures:
                holder = holders.setdefault(picture, index)
                other = mentions[holder][1][0]
                if doubt == claims[holder].doubt and _may_be_one_file(name, other):
                    meant[index] = picture
                elif (doubt, depth) == claims[holder][:2]:
                    raise InputError(f"{where}: {name!r} and {other!r} would both be {picture}")
        return meant

    def _claim(self, names: Sequence[str]) -> _Claim:
        """That of the first name that fits one picture; failing that, of the first that fits any."""
        claims = []
        for rank, name in enumerate(dict.fromkeys(chain(*map(original_names, names)))):
            whole = _parts(name)
            endings = (
                parts[start:] for start in range(len(whole)) for parts in (whole, _without_suffix(whole))
            )
            if ending := next(filter(self._by_ending.__contains__, endings), None):
                found = self._by_ending[ending]
                exact = [path for path in found if Path(path).name == Path(name).name]
                claims.append(_Claim(2 * rank + (ending[-1] != whole[-1]), len(ending), exact or found))
        return min(claims, key=lambda claim: len(claim.pictures) > 1, default=_Claim(0, 0, []))


def original_names(name: str) -> tuple[str, ...]:
    """A name as it stands, then as it was before Label Studio or Roboflow made it unique."""
    return name, _ROBOFLOW_ENDING.sub("", _LABEL_STUDIO_PREFIX.sub("", unquote(name)))


def mask_names(stem: str) -> tuple[str, str]:
    """What the picture of a label image with this stem may be called."""
    return stem, _MASK_ENDING.sub("", stem)


def find_photos(photos: PathLike, labels: Iterable[Path]) -> dict[Path, Path]:
    """The photo of each label image, told by its stem. One label image goes with one file of any name."""
    labels = list(labels)
    if len(labels) == 1 and Path(photos).is_file():
        return {labels[0]: Path(photos)}
    own = {path.resolve() for path in labels}
    catalogue = Catalogue(each.path for each in find_inputs(photos) if each.path.resolve() not in own)
    found = {}
    for path in labels:
        names = mask_names(str(path.with_suffix("")))
        (photo,) = catalogue.resolve([(str(path), names)])
        if photo is None:
            raise InputError(f"{path}: has no photo named {Path(names[-1]).name} in {photos}")
        found[path] = photo
    return found


def _may_be_one_file(name: str, other: str) -> bool:
    paths = (_without_suffix(_parts(each))[::-1] for each in (name, other))
    return all(a == b for a, b in zip(*paths, strict=False))


def _parts(name: str) -> tuple[str, ...]:
    parts = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _without_suffix(parts: tuple[str, ...]) -> tuple[str, ...]:
    if parts and Path(parts[-1]).suffix in PICTURE_SUFFIXES:
        return *parts[:-1], Path(parts[-1]).stem
    return parts
