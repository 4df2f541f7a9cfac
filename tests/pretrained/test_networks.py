"""``reference.npz`` holds what the ``transformers`` library gives; ``training/reference.py`` writes it."""

from pathlib import Path

import numpy as np
import pytest

from shapesight.pretrained import dinov2, sam
from shapesight.pretrained.rgb import as_rgb
from shapesight.pretrained.sam_encoder import encode


@pytest.fixture(scope="module")
def reference():
    with np.load(Path(__file__).parents[1] / "data" / "pretrained" / "reference.npz") as file:
        return dict(file)


def cosines(a, b):
    a, b = (
        each.astype(float) / np.linalg.norm(each.astype(float), axis=-1, keepdims=True) for each in (a, b)
    )
    return (a * b).sum(axis=-1)


def iou(a, b):
    return (a & b).sum(axis=(-1, -2)) / (a | b).sum(axis=(-1, -2))


def test_dinov2_agrees_with_its_makers_code(reference):
    embedding = dinov2.embed(reference["rgb"][:84, :126])
    assert cosines(embedding.patches, reference["patches"]).mean() > 0.985
    assert cosines(embedding.summary, reference["summary"]) > 0.985


def test_sam_agrees_with_its_makers_code(reference):
    features = encode(reference["rgb"])
    assert cosines(features.tokens[::2, ::2], reference["tokens"]).mean() > 0.985
    decoded = sam.decode(features, reference["boxes"], 64)
    assert (iou(decoded.logits[:, 0] > 0, reference["masks"]) > 0.95).all()
    assert decoded.quality[:, 0] == pytest.approx(reference["quality"], abs=0.04)


def test_a_small_window_gives_the_object_under_a_point(reference):
    boxes = reference["boxes"]
    decoded = sam.decode(encode(reference["rgb"]), (boxes[:, :2] + boxes[:, 2:]) / 2, 8)
    for logits, (x, y), mask in zip(
        decoded.logits, decoded.corners // sam.CELL, reference["masks"], strict=True
    ):
        assert iou(logits[1:] > 0, mask[y : y + 32, x : x + 32]).max() > 0.9


def test_a_box_in_a_picture_of_any_size(reference):
    mask, (x0, y0, x1, y1) = (
        sam.segment_box(reference["rgb"][:101, :117], reference["boxes"][0]),
        reference["boxes"][0],
    )
    assert mask.shape == (101, 117)
    assert mask.sum() == pytest.approx(np.pi / 4 * (x1 - x0) * (y1 - y0), rel=0.1)


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
def test_a_hot_pixel_does_not_set_the_range(channels):
    values = np.tile(np.arange(100, 200, dtype=np.uint16)[:, None], (100, 1, channels))
    values[5, 5] = 65535
    rgb = as_rgb(values)
    assert (rgb.shape, rgb.dtype) == ((100, 100, 3), np.uint8)
    assert rgb[50, :, 0] == pytest.approx(np.linspace(0, 255, 100), abs=1)


def test_middle_layers_tell_an_object_from_its_background(reference):
    layers = dinov2.embed_layers(reference["rgb"][:84, :126])
    assert layers.shape == (3, 6, 9, dinov2.CHANNELS)
    assert (cosines(layers[:, 3, 3], layers[:, 2, 3]) > cosines(layers[:, 3, 3], layers[:, 3, 7])).all()
