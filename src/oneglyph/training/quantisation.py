"""Round a model file's heavy layers to 8 bits, which run faster, and read their weights back."""

import contextlib
import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx

from oneglyph.arrays import Floats, Pixels

_BATCH = 64


class _Batches:
    """The pictures, in the form that ONNX Runtime asks for."""

    def __init__(self, pictures: Pixels) -> None:
        self._left = np.array_split(pictures, 1 + len(pictures) // _BATCH)

    def get_next(self) -> dict[str, Floats] | None:
        return {"ink": self._left.pop()[:, None] / np.float32(255)} if self._left else None


def quantised(model: onnx.ModelProto, pictures: Pixels) -> onnx.ModelProto:
    """`pictures` show the range of values that each layer has to hold."""
    # Not at the top, where it would load ONNX Runtime before its telemetry is switched off.
    from onnxruntime.quantization import QuantType, quantize_static

    convolutions, rectifiers, products = (
        [node.name for node in model.graph.node if node.op_type == kind]
        for kind in ("Conv", "Relu", "Gemm")
    )
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as afterwards:
        # It logs to the root, which would set up a handler there for the rest of the program.
        logging.root.addHandler(quiet := logging.NullHandler())
        afterwards.callback(logging.root.removeHandler, quiet)
        quantize_static(
            model,
            path := Path(scratch, "model.onnx"),
            _Batches(pictures),
            op_types_to_quantize=["Conv", "Relu", "Gemm"],
            # The first layer and the small gates are faster as they are.
            nodes_to_exclude=convolutions[:1] + rectifiers[:1] + products[:-1],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Or sums overflow on a processor without VNNI.
        )
        return onnx.load(path)


def weights_of(model: onnx.ModelProto) -> dict[str, Floats]:
    """By name, whether they were rounded or not."""
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            steps, scale = stored[node.input[0]], stored[node.input[1]]
            stored[node.input[0].removesuffix("_quantized")] = (steps.T * scale).T
    return stored
