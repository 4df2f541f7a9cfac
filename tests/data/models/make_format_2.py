"""How ``format_2.model`` was made: ``PYTHONPATH=tests python tests/data/models/make_format_2.py PATH``."""

import sys
import tempfile
from pathlib import Path

from busy import annotate, scene
from drawn_ribbons import streets
from figures import PARTS
from photos import save_photo
from scanning import save

import shapesight as ss


def make(folder, output):
    for seed in range(3):
        for surface in "smooth", "striped":
            save_photo(
                folder / "names" / surface / f"{seed}.png", PARTS["disc"], surface, angle=50 * seed, seed=seed
            )
        for part, pixels in zip(("images", "masks"), streets(seed), strict=True):
            save(folder / "streets" / part / f"{seed}.png", pixels)
    for seed in range(6):
        save_photo(folder / "good" / f"{seed}.png", PARTS["disc"], angle=50 * seed, seed=seed)
    scenes = [scene(["bean", "tile", "coin"] * 3, seed, columns=3) for seed in range(2)]
    images, truth = annotate(folder / "scenes", scenes, "bean", "tile")
    model = ss.teach(folder / "names", normal=folder / "good")
    model = ss.teach(images, truth=truth, model=model)
    ss.teach(folder / "streets/images", output, truth=folder / "streets/masks", ribbons="street", model=model)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch), Path(sys.argv[1]))
