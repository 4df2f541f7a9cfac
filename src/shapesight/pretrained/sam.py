"""Masks from SAM 2.1's prompt decoder, each decoded on a small window of the picture's features.

The decoder's cost goes with the number of tokens that it sees, so a window of 8 x 8 is some forty times
as fast as the whole map. The window takes the position code of the middle of SAM's own 64 x 64 grid.
"""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.pretrained.graph import Graph, Network
from shapesight.pretrained.rgb import resized
from shapesight.pretrained.sam_encoder import TOKEN, ImageFeatures, encode
from shapesight.pretrained.weights import SAM

CELL = 4
"""The side of a mask's cell, in pixels."""

MASKS = 4
"""For each prompt: the one mask meant for a box, then three readings of a point from part to whole."""

_GRID, _HEADS = 64, 8
_BATCH_TOKENS = 1500  # A batch of about this many stays in the processor's cache.
_DECODER = "mask_decoder"


class Decoded(NamedTuple):
    """What each of n prompts gave.

    Attributes
    ----------
    logits : (n, MASKS, rows, columns)
        A cell belongs to a mask where this is positive.
    quality : (n, MASKS)
        The IoU that the network expects each mask to have.
    corners : (n, 2)
        The ``x, y`` of each window, in pixels.
    """

    logits: Floats
    quality: Floats
    corners: Ints


def decode(features: ImageFeatures, prompts: Floats, side: int) -> Decoded:
    """Decode one or more prompts, each on the window of ``side`` tokens round it.

    ``prompts`` are (n, 2) points ``x, y`` or (n, 4) boxes ``x0, y0, x1, y1``.
    """
    points = np.asarray(prompts, np.float32).reshape(len(prompts), prompts.shape[1] // 2, 2)
    extent = np.array(features.tokens.shape[1::-1])
    size = np.minimum(side, extent)
    corners = np.rint(points.mean(axis=1) / TOKEN - size / 2).astype(np.int64).clip(0, extent - size)
    (columns, rows), middle = size, (_GRID - size) // 2
    steps = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=2).reshape(-1, 2)
    x, y = (corners[:, None] + steps).transpose(2, 0, 1)
    grid = ((middle + steps + 0.5) / _GRID).astype(np.float32)
    places = (points / TOKEN + (middle - corners)[:, None]) / _GRID
    # A point is followed by a token of padding, and so are a box's two corners.
    kinds = np.array([1, 4] if points.shape[1] == 1 else [2, 3, 4])
    places = np.pad(places, ((0, 0), (0, 1), (0, 0))).astype(np.float32)

    logits = np.empty((len(points), MASKS, rows, 2, 2, columns, 2, 2), np.float32)
    quality, count = np.empty((len(points), MASKS), np.float32), max(1, _BATCH_TOKENS // len(steps))
    for start in range(0, len(points), count):
        batch = slice(start, start + count)
        windows = {name: each[y[batch], x[batch]] for name, each in features._asdict().items()}
        cells, quality[batch] = _network({**windows, "grid": grid, "places": places[batch], "kinds": kinds})
        logits[batch] = cells.reshape(-1, MASKS, rows, columns, 2, 2, 2, 2).transpose(0, 1, 2, 4, 6, 3, 5, 7)
    return Decoded(logits.reshape(len(points), MASKS, 4 * rows, 4 * columns), quality, corners * TOKEN)


def segment_box(rgb: Array, box: tuple[float, float, float, float]) -> Bools:
    """The mask of the object in a box ``x0, y0, x1, y1`` of a uint8 RGB picture of up to 1,024 pixels."""
    logits = decode(encode(rgb), np.array([box]), _GRID).logits[0, 0]
    return resized(logits, *(CELL * np.array(logits.shape[::-1])))[: rgb.shape[0], : rgb.shape[1]] > 0


def _build(graph: Graph) -> list[str]:
    image, grid_code, prompt = (
        graph.input("tokens"),
        _position_code(graph, graph.input("grid")),
        _prompt(graph),
    )

    def attend(name: str, query: str, key: str, value: str) -> str:
        query, key, value = map(graph.dense, (query, key, value), (f"{name}.{each}_proj" for each in "qkv"))
        return graph.dense(graph.attention(query, key, value, _HEADS), f"{name}.o_proj")

    def step(x: str, change: str, norm: str) -> str:
        return graph.norm(graph.add(x, change), norm, 1e-5)

    tokens = prompt
    for index in range(2):
        block = f"{_DECODER}.transformer.layers.{index}"
        placed = graph.add(tokens, prompt) if index else tokens
        mixed = attend(f"{block}.self_attn", placed, placed, tokens)
        tokens = graph.norm(graph.add(tokens, mixed) if index else mixed, f"{block}.layer_norm1", 1e-5)
        keys = graph.add(image, grid_code)
        mixed = attend(f"{block}.cross_attn_token_to_image", graph.add(tokens, prompt), keys, image)
        tokens = step(tokens, mixed, f"{block}.layer_norm2")
        hidden = graph.op("Relu", graph.dense(tokens, f"{block}.mlp.proj_in"))
        tokens = step(tokens, graph.dense(hidden, f"{block}.mlp.proj_out"), f"{block}.layer_norm3")
        mixed = attend(f"{block}.cross_attn_image_to_token", keys, graph.add(tokens, prompt), tokens)
        image = step(image, mixed, f"{block}.layer_norm4")
    final = f"{_DECODER}.transformer.final_attn_token_to_image"
    mixed = attend(final, graph.add(tokens, prompt), graph.add(image, grid_code), image)
    tokens = step(tokens, mixed, f"{_DECODER}.transformer.layer_norm_final_attn")

    heads = [_head(graph, tokens, 2 + mask, f"output_hypernetworks_mlps.{mask}") for mask in range(MASKS)]
    logits = graph.op(
        "FusedMatMul",
        graph.op("Concat", *heads, axis=1),
        _upscaled(graph, image),
        domain="com.microsoft",
        transB=1,
    )
    return [
        logits,
        graph.reshape(graph.op("Sigmoid", _head(graph, tokens, 1, "iou_prediction_head")), -1, MASKS),
    ]


def _position_code(graph: Graph, places: str) -> str:
    """Of ``x, y`` from 0 to 1."""
    waves = graph.weight("shared_image_embedding.positional_embedding") * np.float32(2 * np.pi)
    phases = graph.linear(places, 2 * waves.T, -waves.sum(axis=0), exact=True)
    return graph.op("Concat", graph.op("Sin", phases), graph.op("Cos", phases), axis=-1)


def _prompt(graph: Graph) -> str:
    """The decoder's own six tokens, then a token for each of ``places``."""
    kinds, code = graph.input("kinds", np.int64), _position_code(graph, graph.input("places"))
    meanings = np.vstack(
        [graph.weight(f"prompt_encoder.{each}_embed.weight") for each in ("point", "not_a_point")]
    )
    placed = graph.op("Gather", np.array([[1], [1], [1], [1], [0]], np.float32), kinds)
    given = graph.add(graph.op("Mul", code, placed), graph.op("Gather", meanings, kinds))
    own = np.vstack(
        [
            graph.weight(f"{_DECODER}.{each}.weight")
            for each in ("obj_score_token", "iou_token", "mask_tokens")
        ]
    )
    shape = graph.op("Concat", graph.op("Shape", "places", end=1), np.array(own.shape), axis=0)
    return graph.op("Concat", graph.op("Expand", own, shape), given, axis=1)


def _head(graph: Graph, tokens: str, place: int, name: str) -> str:
    x = graph.gather(tokens, np.array([place]), axis=1)
    for layer in "proj_in", "layers.0":
        x = graph.op("Relu", graph.dense(x, f"{_DECODER}.{name}.{layer}", exact=True))
    return graph.dense(x, f"{_DECODER}.{name}.proj_out", exact=True)


def _upscaled(graph: Graph, x: str) -> str:
    """Two transposed convolutions of 2 x 2. Each is a linear layer that gives four cells in Z order."""
    for index, skip in (1, "middle"), (2, "fine"):
        kernel, bias = (graph.weight(f"{_DECODER}.upscale_conv{index}.{part}") for part in ("weight", "bias"))
        x = graph.linear(x, kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel)), np.tile(bias, 4))
        x = graph.add(*(graph.reshape(each, 0, -1, len(bias)) for each in (x, graph.input(skip))))
        x = graph.gelu(graph.norm(x, f"{_DECODER}.upscale_layer_norm") if index == 1 else x)
    return x


_network = Network(SAM, _build)
