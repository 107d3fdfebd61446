"""Write a twin network and its spec as one ONNX file, and read the network back from one."""

import copy
import logging
import warnings

import onnx
import torch
from torch import nn

from oneglyph.arrays import Pixels
from oneglyph.errors import TrainingError
from oneglyph.model.model import Model
from oneglyph.model.spec import ModelSpec
from oneglyph.training.networks import Siamese
from oneglyph.training.quantisation import quantised, weights_of
from oneglyph.training.recipe import NetworkSettings

MODEL_MARK = "oneglyph model"


def export(network: Siamese, spec: ModelSpec, typical: Pixels | None = None) -> bytes:
    """With `typical` prepared pictures, the file computes in 8 bits."""
    twin = copy.deepcopy(network).cpu()
    # The exporter would do this too, but under names that `imported` could not rely on.
    twin.fold_normalisation()
    twin.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    return as_onnx(twin, spec, typical)


def as_onnx(twin: nn.Module, spec: ModelSpec, typical: Pixels | None = None) -> bytes:
    size, channels = spec.preparation.size, 3 if spec.preparation.colour else 1
    # The exporter reports each optional library that it misses, and its own deprecations.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            twin.eval(),
            (torch.zeros(2, channels, size, size),),
            input_names=["ink"],
            output_names=["embedding"],
            dynamic_shapes=({0: torch.export.Dim("pictures")},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto if typical is None else quantised(program.model_proto, typical)
    model.producer_name = MODEL_MARK
    graph = model.graph
    # Their notes hold stack traces, with paths of the machine that trained the model.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(model, spec.to_metadata())
    content: bytes = model.SerializeToString()
    return content


def imported(model: Model) -> Siamese:
    """The network in a model file, to train further. Its batch normalisation is fixed."""
    if "recipe" not in model.spec.training or model.spec.head.kind != "cosine":
        raise TrainingError("only a model with a cosine head that oneglyph trained can be tuned")
    settings = NetworkSettings.model_validate(model.spec.training["recipe"]["network"])
    network = Siamese(settings, model.spec.preparation.size)
    network.fold_normalisation()
    stored = weights_of(onnx.load_from_string(model.content))
    weights = {name: torch.tensor(values) for name, values in stored.items()}
    missing = network.load_state_dict(weights, strict=False).missing_keys
    if lost := set(missing) & dict(network.named_parameters()).keys():
        raise TrainingError(f"the model file lacks the weights {min(lost)}")
    return network
