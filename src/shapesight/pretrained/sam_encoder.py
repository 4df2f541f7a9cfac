"""The image encoder of SAM 2.1 tiny: Ravi and others, "SAM 2: Segment Anything in Images and Videos".

Tokens stay in Z order within each square of 32 pixels, so that the early windows and every pooling are
mere reshapes. The later windows are gathered after their projections, which spares those of the padding.
In a large picture the blocks that attend to all of it get wide windows instead, so the cost stays linear.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Floats, Ints
from shapesight.pretrained.graph import Graph, Network, bicubic, resampled_code, standardised
from shapesight.pretrained.weights import SAM

TOKEN = 16
"""The side of a token, in pixels."""

_SQUARE, _CODE_SIDE = 32, 7
_BACKBONE = "vision_encoder.backbone"
# Each stage's channels, heads and blocks.
_STAGES = (96, 1, 1), (192, 2, 2), (384, 4, 7), (768, 8, 2)
_GLOBAL_BLOCKS = 5, 7, 9
_EARLY_WINDOWS = 64, 16  # In tokens.
_LATE_WINDOWS = {2: 14, 3: 7}  # Their sides, by stage.
_WIDE_WINDOW = 36


class ImageFeatures(NamedTuple):
    """Maps of (rows, columns, channels), a row for each row of tokens.

    Attributes
    ----------
    tokens
        256 channels.
    middle, fine
        4 x 64 and 16 x 32 channels: the maps of 8 and of 4 pixels, in Z order within each token.
    """

    tokens: Floats
    middle: Floats
    fine: Floats


def encode(rgb: Array) -> ImageFeatures:
    """Encode a uint8 (height, width, 3) picture at its own size. The maps cover it, and may reach beyond."""
    margins = [(0, -side % _SQUARE) for side in rgb.shape[:2]]
    image = standardised(np.pad(rgb, [*margins, (0, 0)], "edge"))
    rows, columns = image.shape[0] // _SQUARE, image.shape[1] // _SQUARE
    maps = _network({"image": np.ascontiguousarray(image.transpose(2, 0, 1)[None]), **_layout(rows, columns)})
    order = _places(rows, columns, 2)
    return ImageFeatures(*(each.reshape(order.size, -1)[order] for each in maps))


def _places(rows: int, columns: int, stage: int) -> Ints:
    """Where each token of a stage's map stands in the sequence."""
    places = np.arange(rows * columns).reshape(rows, columns)
    for _ in range(3 - stage):
        places = 4 * places.repeat(2, 0).repeat(2, 1) + np.tile([[0, 1], [2, 3]], places.shape)
    return places


@lru_cache(16)
def _layout(rows: int, columns: int) -> dict[str, Array]:
    """The inputs that depend on the size alone."""
    inputs: dict[str, Array] = {
        "down": bicubic(8 * rows, _CODE_SIDE),
        "across": bicubic(8 * columns, _CODE_SIDE),
        "order": np.argsort(_places(rows, columns, 0), axis=None),
    }
    middle = _places(rows, columns, 2)
    wide = [math.ceil(side / math.ceil(side / _WIDE_WINDOW)) for side in middle.shape]
    kinds = {stage: (_places(rows, columns, stage), [side, side]) for stage, side in _LATE_WINDOWS.items()}
    for kind, (places, sides) in [*kinds.items(), ("wide", (middle, wide))]:
        margins = [(0, -length % side) for length, side in zip(places.shape, sides, strict=True)]
        padded = np.pad(places, margins, constant_values=places.size)
        windows = padded.reshape(len(padded) // sides[0], sides[0], -1, sides[1]).swapaxes(1, 2)
        inputs[f"windows_{kind}"] = windows.reshape(-1, sides[0] * sides[1])
        inputs[f"back_{kind}"] = np.argsort(windows, axis=None)[: places.size]
    return inputs


def _build(graph: Graph) -> list[str]:
    stem = (graph.weight(f"{_BACKBONE}.patch_embed.projection.{part}") for part in ("weight", "bias"))
    x = graph.op("Conv", graph.input("image"), *stem, strides=[4, 4], pads=[3, 3, 3, 3])
    x = graph.reshape(graph.op("Transpose", x, perm=[0, 2, 3, 1]), -1, 96)
    code, window_code = (
        graph.weight(f"{_BACKBONE}.{name}")[0].transpose(1, 2, 0)
        for name in ("pos_embed", "pos_embed_window")
    )
    x = graph.gather(graph.add(x, resampled_code(graph, code)), graph.input("order", np.int64))
    window_code = window_code.reshape(64, 96)[np.argsort(_places(1, 1, 0), axis=None)]
    x = graph.reshape(graph.add(graph.reshape(x, -1, 64, 96), window_code), -1, 96)
    for kind in *_LATE_WINDOWS, "wide":
        graph.input(f"windows_{kind}", np.int64)
        graph.input(f"back_{kind}", np.int64)

    outputs, index = [], 0
    for stage, (_, _, blocks) in enumerate(_STAGES):
        for place in range(blocks):
            x = _block(graph, x, index, stage, pools=stage > 0 and place == 0)
            index += 1
        outputs.append(x)
    return _neck(graph, outputs)


def _block(graph: Graph, x: str, index: int, stage: int, pools: bool) -> str:
    name, (channels, heads, _) = f"{_BACKBONE}.blocks.{index}", _STAGES[stage]
    normed, (matrix, bias) = graph.norm(x, f"{name}.layer_norm1"), graph.layer(f"{name}.attn.qkv")
    biases = np.split(bias, 3)
    query, key, value = (
        graph.linear(normed, *each) for each in zip(np.split(matrix, 3), biases, strict=True)
    )
    if pools:
        query, x = (
            graph.op("ReduceMax", graph.reshape(each, -1, 4, channels), np.array([1]), keepdims=0)
            for each in (query, graph.dense(normed, f"{name}.proj"))
        )
    key_stage = stage - pools
    gathered = key_stage in _LATE_WINDOWS

    def kind(own_stage: int) -> int | str:
        return "wide" if index in _GLOBAL_BLOCKS else own_stage

    def windowed(tokens: str, padding: Floats, own_stage: int) -> str:
        if gathered:  # A token of padding is zero, so its projection is the bias.
            return graph.gather(
                graph.op("Concat", tokens, padding[None], axis=0), f"windows_{kind(own_stage)}"
            )
        return graph.reshape(tokens, -1, _EARLY_WINDOWS[key_stage] >> 2 * (own_stage - key_stage), channels)

    query, key, value = map(windowed, (query, key, value), biases, (stage, key_stage, key_stage))
    mixed = graph.reshape(graph.attention(query, key, value, heads), -1, channels)
    mixed = graph.gather(mixed, f"back_{kind(stage)}") if gathered else mixed
    x = graph.add(x, graph.dense(mixed, f"{name}.attn.proj"))
    hidden = graph.dense(graph.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.proj_in")
    return graph.add(x, graph.dense(graph.gelu(hidden), f"{name}.mlp.proj_out"))


def _neck(graph: Graph, stages: list[str]) -> list[str]:
    """The feature pyramid, with the decoder's first steps, which are the same for every prompt."""
    layers = [graph.layer(f"vision_encoder.neck.convs.{3 - stage}") for stage in range(4)]
    for stage in 0, 1:
        (first, first_bias), (second, bias) = layers[stage], graph.layer(f"mask_decoder.conv_s{stage}")
        layers[stage] = second @ first, second @ first_bias + bias
    fine, middle, tokens, coarse = (
        graph.linear(x, *layer, exact=True) for x, layer in zip(stages, layers, strict=True)
    )
    constant = graph.weight("no_memory_embedding") + graph.weight("prompt_encoder.no_mask_embed.weight")
    coarse = graph.add(graph.reshape(coarse, -1, 1, 256), constant)
    return [graph.add(graph.reshape(tokens, -1, 4, 256), coarse), middle, fine]


_network = Network(SAM, _build)
