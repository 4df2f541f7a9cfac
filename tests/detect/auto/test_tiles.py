import pytest
from busy import matched, scene

import shapesight as ss
from shapesight.detect.auto import regions, tiled

DRAWN = scene(["bean", "tile"] * 12, columns=8)


@pytest.fixture(autouse=True)
def searched_tiles(monkeypatch):
    """Make a small picture count as large, and list the tiles that are then searched."""
    search, tiles = tiled._search_tile, []
    monkeypatch.setattr(regions, "MOST_PIXELS", 30_000)
    monkeypatch.setattr(regions, "_TILE", 160)
    monkeypatch.setattr(tiled, "_search_tile", lambda task, tile: tiles.append(tile) or search(task, tile))
    yield
    assert len(set(tiles)) == 3


def test_tiles_give_each_object_once_on_any_number_of_workers():
    one, two = (ss.scan(DRAWN.image, workers=count) for count in (1, 2))
    matched(one, DRAWN.boxes())
    assert one.to_pandas().equals(two.to_pandas())


def test_marks_in_one_tile_guide_all_the_others():
    matched(ss.find(DRAWN.image, like=DRAWN.boxes("tile")[:2]), DRAWN.boxes("tile"))
