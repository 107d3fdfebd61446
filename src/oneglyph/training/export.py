"""Write a twin network and its spec as one ONNX file."""

import copy
import logging
import warnings

import onnx
import torch

from oneglyph.model.spec import ModelSpec
from oneglyph.training.networks import Siamese

MODEL_MARK = "oneglyph model"


def export(network: Siamese, spec: ModelSpec) -> bytes:
    twin = copy.deepcopy(network).cpu().eval()
    twin.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    size = spec.preparation.size
    # The exporter reports each optional library that it misses, and its own deprecations.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            twin,
            (torch.zeros(2, 1, size, size),),
            input_names=["ink"],
            output_names=["embedding"],
            dynamic_shapes=({0: torch.export.Dim("pictures")},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.producer_name = MODEL_MARK
    graph = model.graph
    # Their notes hold stack traces, with paths of the machine that trained the model.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(model, spec.to_metadata())
    content: bytes = model.SerializeToString()
    return content
