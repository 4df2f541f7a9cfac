"""DINOv2 small: Oquab and others, "DINOv2: Learning Robust Visual Features without Supervision"."""

from typing import NamedTuple

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.pretrained.graph import Graph, Network, bicubic, resampled_code, standardised
from shapesight.pretrained.weights import DINOV2

PATCH, CHANNELS = 14, 384
MIDDLE_LAYERS = 6, 8, 10
_LAYERS, _HEADS, _TRAINED_SIDE = 12, 6, 37


class Embedding(NamedTuple):
    """A vector for each patch, (rows, columns, CHANNELS); and the class token, for the whole picture."""

    patches: Floats
    summary: Floats


def embed(rgb: Array) -> Embedding:
    """Embed a uint8 (height, width, 3) picture whose sides are multiples of ``PATCH``."""
    tokens = _last_blocks({"tokens": _first_blocks(_inputs(rgb))[0]})[0][0]
    return Embedding(tokens[1:].reshape(rgb.shape[0] // PATCH, -1, CHANNELS), tokens[0])


def embed_layers(rgb: Array) -> Floats:
    """The patches after each of ``MIDDLE_LAYERS``, as (layers, rows, columns, CHANNELS).

    They say more of a place's own look than the last layer does, and less of what the picture shows.
    """
    layers = np.concatenate(_first_blocks(_inputs(rgb))[1:])
    return layers[:, 1:].reshape(len(layers), rgb.shape[0] // PATCH, -1, CHANNELS)


def _inputs(rgb: Array) -> dict[str, Array]:
    rows, columns = rgb.shape[0] // PATCH, rgb.shape[1] // PATCH
    patches = standardised(rgb).reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
    return {
        "patches": patches.reshape(rows * columns, -1),
        "down": bicubic(rows, _TRAINED_SIDE),
        "across": bicubic(columns, _TRAINED_SIDE),
    }


def _build_first(graph: Graph) -> list[str]:
    code = graph.weight("embeddings.position_embeddings")[0]
    x = graph.dense(graph.input("patches"), "embeddings.patch_embeddings.projection", exact=True)
    x = graph.add(x, resampled_code(graph, code[1:].reshape(_TRAINED_SIDE, _TRAINED_SIDE, CHANNELS)))
    x = graph.op("Concat", graph.weight("embeddings.cls_token")[0] + code[:1], x, axis=0)
    x, layers = graph.reshape(x, 1, -1, CHANNELS), []
    for index in range(MIDDLE_LAYERS[-1]):
        x = _block(graph, x, index)
        if index + 1 in MIDDLE_LAYERS:
            layers.append(graph.norm(x, "layernorm"))
    return [x, *layers]


def _build_last(graph: Graph) -> list[str]:
    x = graph.input("tokens")
    for index in range(MIDDLE_LAYERS[-1], _LAYERS):
        x = _block(graph, x, index)
    return [graph.norm(x, "layernorm")]


def _block(graph: Graph, x: str, index: int) -> str:
    block = f"encoder.layer.{index}"

    def scaled(x: str, name: str, scale: str) -> str:
        (matrix, bias), gain = graph.layer(f"{block}.{name}"), graph.weight(f"{block}.{scale}.lambda1")
        return graph.linear(x, matrix * gain[:, None], bias * gain)

    normed, attention = graph.norm(x, f"{block}.norm1"), f"{block}.attention.attention"
    query, key, value = (graph.dense(normed, f"{attention}.{part}") for part in ("query", "key", "value"))
    x = graph.add(
        x, scaled(graph.attention(query, key, value, _HEADS), "attention.output.dense", "layer_scale1")
    )
    hidden = graph.gelu(graph.dense(graph.norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
    return graph.add(x, scaled(hidden, "mlp.fc2", "layer_scale2"))


_first_blocks, _last_blocks = Network(DINOV2, _build_first), Network(DINOV2, _build_last)
