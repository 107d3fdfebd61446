"""Write a twin network and its spec as one ONNX file, and read the network back from one."""

import copy
import json
import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from oneglyph.arrays import Pixels
from oneglyph.errors import TrainingError
from oneglyph.model.model import Model
from oneglyph.pictures.preparation import Preparation
from oneglyph.training.networks import Siamese
from oneglyph.training.quantisation import quantised, weights_of
from oneglyph.training.recipe import NetworkSettings

MODEL_MARK = "oneglyph model"


def exported(
    network: Siamese, preparation: Preparation, typical: Pixels | None = None
) -> onnx.ModelProto:
    """With `typical` prepared pictures, it computes in 8 bits."""
    twin = copy.deepcopy(network).cpu()
    # The exporter would do this too, but under names that `imported` could not rely on.
    twin.fold_normalisation()
    twin.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    graph = twin_graph(twin, preparation)
    return graph if typical is None else quantised(graph, typical)


def twin_graph(twin: nn.Module, preparation: Preparation) -> onnx.ModelProto:
    example = torch.zeros(2, 3 if preparation.colour else 1, preparation.size, preparation.size)
    return _traced(twin, example, {0: torch.export.Dim("pictures")}, ["ink", "embedding"])


def segmenter_file(
    network: nn.Module, shape: tuple[int, int] | None, record: dict[str, int]
) -> bytes:
    """For one picture of that shape or, without one, of any that is a multiple of 16."""
    network = copy.deepcopy(network).cpu().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    free = {} if shape else {2: 16 * torch.export.Dim("rows"), 3: 16 * torch.export.Dim("columns")}
    example = torch.zeros(1, 1, *(shape or (64, 96)))
    model = _traced(network, example, free, ["grey", "maps", "tones"])
    return as_file(model, {"oneglyph.training": json.dumps(record)})


def _traced(
    network: nn.Module, example: Tensor, free: dict[int, Any], names: list[str]
) -> onnx.ModelProto:
    # The exporter reports each optional library that it misses, and its own deprecations.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=names[:1],
            output_names=names[1:],
            dynamic_shapes=(free,),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def as_file(model: onnx.ModelProto, metadata: dict[str, str]) -> bytes:
    model.producer_name = MODEL_MARK
    graph = model.graph
    # Their notes hold stack traces, with paths of the machine that trained the model.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(model, metadata)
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
