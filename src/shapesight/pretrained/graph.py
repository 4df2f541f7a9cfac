"""Building an ONNX graph from a checkpoint's weights, and running it.

The networks are written out here layer by layer, so that the package ships no binary graph and needs
no PyTorch. Values in a graph are known by their names.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from shapesight.core.types import Array, Floats
from shapesight.pretrained.weights import Checkpoint, locate

Value = str | Array
"""The name of a value in the graph, or a constant."""

_CONTRIB = "com.microsoft"
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which weights of 7 bits cannot overflow.
_WEIGHT_STEPS = 63
_MEAN, _DEVIATION = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)


class Graph:
    """A graph in the making."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        from safetensors import safe_open

        self._file = safe_open(locate(checkpoint), "numpy")
        self._numbers = count()
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: dict[str, Array] = {}

    def weight(self, name: str) -> Floats:
        return self._file.get_tensor(name)

    def layer(self, name: str) -> tuple[Floats, Floats]:
        """The (outputs, inputs) matrix and the bias of a linear layer or of a convolution."""
        matrix = self.weight(f"{name}.weight")
        return matrix.reshape(len(matrix), -1), self.weight(f"{name}.bias")

    def input(self, name: str, dtype: type = np.float32) -> str:
        from onnx import helper

        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def op(self, kind: str, *inputs: Value, domain: str = "", **attributes: Any) -> str:
        from onnx import helper

        output = f"{kind}_{next(self._numbers)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def add(self, a: Value, b: Value) -> str:
        return self.op("Add", a, b)

    def reshape(self, x: str, *shape: int) -> str:
        """A side of 0 stays as it is."""
        return self.op("Reshape", x, np.array(shape))

    def gather(self, x: str, rows: Value, axis: int = 0) -> str:
        return self.op("Gather", x, rows, axis=axis)

    def linear(self, x: str, matrix: Floats, bias: Floats, *, exact: bool = False) -> str:
        """``x @ matrix.T + bias``, in 8 bits unless it must be ``exact``."""
        if exact:
            return self.add(self.op("MatMul", x, matrix.T), bias)
        steps = np.maximum(np.abs(matrix).max(axis=1) / _WEIGHT_STEPS, np.float32(1e-12))
        rounded = np.rint(matrix / steps[:, None]).astype(np.int8).T
        return self.op("DynamicQuantizeMatMul", x, rounded, steps, "", bias, domain=_CONTRIB)

    def dense(self, x: str, name: str, *, exact: bool = False) -> str:
        return self.linear(x, *self.layer(name), exact=exact)

    def norm(self, x: str, name: str, epsilon: float = 1e-6) -> str:
        gain, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.op("LayerNormalization", x, gain, bias, epsilon=epsilon)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=_CONTRIB)

    def attention(self, query: str, key: str, value: str, heads: int) -> str:
        """Each is (batch, tokens, channels)."""
        return self.op("MultiHeadAttention", query, key, value, domain=_CONTRIB, num_heads=heads)

    def session(self, outputs: Sequence[str]) -> Any:
        """It runs on the calling thread, so results do not depend on how many there are."""
        import onnxruntime
        from onnx import TensorProto, helper, numpy_helper

        graph = helper.make_graph(
            self._nodes,
            "network",
            self._inputs,
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [numpy_helper.from_array(array, name) for name, array in self._constants.items()],
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = False  # Inputs differ in size.
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def _constant(self, array: Array) -> str:
        name = f"constant_{next(self._numbers)}"
        self._constants[name] = array
        return name


class Network:
    """A graph that is built when it is first run. Any number of threads may run it at once."""

    def __init__(self, checkpoint: Checkpoint, build: Callable[[Graph], Sequence[str]]) -> None:
        self._checkpoint, self._build = checkpoint, build
        self._lock = threading.Lock()
        self._session: Any = None

    def __call__(self, inputs: Mapping[str, Array]) -> list[Floats]:
        locate(self._checkpoint)  # The user may have named another folder since the graph was built.
        with self._lock:
            if self._session is None:
                graph = Graph(self._checkpoint)
                self._session = graph.session(self._build(graph))
        return self._session.run(None, inputs)


def standardised(rgb: Array) -> Floats:
    """8-bit RGB as both networks were trained to see it."""
    return (rgb - _MEAN) / _DEVIATION


def bicubic(size: int, source: int) -> Floats:
    """The (size, source) matrix that resamples one axis, as the networks' position codes were in training."""
    places = (np.arange(size) + 0.5) * source / size - 0.5
    taps = np.floor(places).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(taps - places[:, None])
    weights = np.where(gap <= 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4))
    matrix = np.zeros((size, source), np.float32)
    np.add.at(matrix, (np.arange(size)[:, None], taps.clip(0, source - 1)), weights)
    return matrix


def resampled_code(graph: Graph, code: Floats) -> str:
    """A (rows, columns, channels) position code, resampled by the inputs ``down`` and ``across``."""
    wide = graph.op("MatMul", graph.input("across"), np.ascontiguousarray(code))
    full = graph.op("MatMul", graph.input("down"), graph.reshape(wide, len(code), -1))
    return graph.reshape(full, -1, code.shape[2])
