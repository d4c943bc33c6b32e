"""Writing a network as ONNX, with its large weights in 8 bits."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from cadgui.files import replacing

_FEWEST_WEIGHTS = 10_000


def export(network: nn.Module, shape: tuple[int, ...], path: Path) -> None:
    """`shape` is that of one input, without the batch."""
    written = io.BytesIO()
    example = (torch.zeros(1, *shape),)
    torch.onnx.export(network.eval(), example, written, dynamo=False, opset_version=17)
    model = onnx.load_from_string(written.getvalue())
    _quantise(model.graph)
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _quantise(graph: onnx.GraphProto) -> None:
    """Each output channel gets its own scale. The arithmetic stays in floating point."""
    of_products = {node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for tensor in list(graph.initializer):
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.size < _FEWEST_WEIGHTS or weights.ndim not in (2, 4):
            continue
        axis = int(name in of_products)
        others = tuple(other for other in range(weights.ndim) if other != axis)
        scale = np.abs(weights).max(others, keepdims=True).clip(1e-12) / 127
        parts = {
            f"{name}.levels": np.rint(weights / scale).astype(np.int8),
            f"{name}.scale": scale.ravel(),
            f"{name}.zero": np.zeros(scale.size, np.int8),
        }
        graph.initializer.remove(tensor)
        graph.initializer.extend(numpy_helper.from_array(a, part) for part, a in parts.items())
        graph.node.insert(0, helper.make_node("DequantizeLinear", list(parts), [name], axis=axis))
