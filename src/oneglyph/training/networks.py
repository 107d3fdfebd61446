"""Siamese networks: one twin that embeds both pictures, and a head that compares them."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval, fuse_linear_bn_eval

from oneglyph.model.scoring import Head
from oneglyph.training.layers import (
    Convolution,
    CosineHead,
    Input,
    ResidualBlock,
    UnitLength,
    WeightedL1Head,
    normalised_convolution,
)
from oneglyph.training.recipe import NetworkSettings


class Siamese(nn.Module):
    def __init__(self, settings: NetworkSettings, size: int) -> None:
        super().__init__()
        is_koch = settings.kind == "koch"
        self.input = Input(margin=0 if is_koch else settings.margin, signed=settings.signed_input)
        self.convolutions = _koch_layers(settings) if is_koch else _resnet_layers(settings)
        self.dense = _dense_layer(settings, self._feature_count(size))
        cosine = settings.head == "cosine"
        self.head = (
            CosineHead() if cosine else WeightedL1Head(settings.embedding, bias=settings.head_bias)
        )
        _initialise(self, settings)

    def forward(self, ink: Tensor) -> Tensor:
        """[pictures, 1, size, size], from 0 (paper) to 1 (ink), gives [pictures, embedding]."""
        embeddings: Tensor = self.dense(self.convolutions(self.input(ink)))
        return embeddings

    def layers(self) -> list[nn.Module]:
        """The parts that can each have their own rate, momentum and L2."""
        return [*self.convolutions, self.dense, self.head]

    def fold_normalisation(self) -> None:
        """Merge each batch normalisation, as it now stands, into the layer before it."""
        for chain in [each for each in self.eval().modules() if isinstance(each, nn.Sequential)]:
            for place, (layer, following) in enumerate(itertools.pairwise(list(chain))):
                if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                    chain[place] = fuse_conv_bn_eval(layer, following)
                elif isinstance(layer, nn.Linear) and isinstance(following, nn.BatchNorm1d):
                    chain[place] = fuse_linear_bn_eval(layer, following)
                else:
                    continue
                chain[place + 1] = nn.Identity()

    def exported_head(self) -> Head:
        if isinstance(self.head, CosineHead):
            return Head("cosine")
        # A bias moves all scores alike, which calibration makes up for.
        return Head("weighted-l1", tuple(self.head.alpha.weight[0].tolist()))

    @torch.no_grad()
    def _feature_count(self, size: int) -> int:
        maps: Tensor = self.convolutions.eval()(self.input(torch.zeros(1, 1, size, size)))
        self.convolutions.train()
        return maps.numel()


def _koch_layers(settings: NetworkSettings) -> nn.Sequential:
    """Valid convolutions, all but the last followed by pooling (Koch et al. 2015)."""
    layers = nn.Sequential()
    inputs = 1
    for place, (width, kernel) in enumerate(zip(settings.widths, settings.kernels, strict=True)):
        if settings.batch_norm:
            layer = normalised_convolution(inputs, width, kernel)
        else:
            layer = nn.Sequential(Convolution(inputs, width, kernel))
        # Pooling before the ReLU gives the same result for a quarter of the ReLU's work.
        if place < len(settings.widths) - 1:
            layer.append(nn.MaxPool2d(2))
        layers.append(layer.append(nn.ReLU()))
        inputs = width
    return layers


def _resnet_layers(settings: NetworkSettings) -> nn.Sequential:
    """A stem of stride 2, then a stage for each width. Each stage but the first halves the map."""
    inputs = settings.widths[0]
    stem = normalised_convolution(1, inputs, settings.stem_kernel, stride=2)
    layers = nn.Sequential(stem.append(nn.ReLU(inplace=True)))
    for place, width in enumerate(settings.widths):
        stage = nn.Sequential()
        for block in range(settings.depth if place > 0 or settings.first_stage else 0):
            stage.append(
                ResidualBlock(
                    inputs,
                    width,
                    stride=2 if place > 0 and block == 0 else 1,
                    shortcut=settings.shortcuts,
                    se_ratio=settings.se_ratio if settings.se else None,
                )
            )
            inputs = width
        layers.append(stage)
    return layers


def _dense_layer(settings: NetworkSettings, features: int) -> nn.Sequential:
    normalised = settings.batch_norm or settings.kind == "resnet"
    layer = nn.Sequential(nn.Flatten(), nn.Linear(features, settings.embedding, not normalised))
    if normalised:
        layer.append(nn.BatchNorm1d(settings.embedding))
    is_cosine = settings.head == "cosine"
    return layer.append(UnitLength(settings.embedding) if is_cosine else nn.Sigmoid())


def _initialise(network: Siamese, settings: NetworkSettings) -> None:
    for module in network.modules():
        if not isinstance(module, nn.Conv2d | nn.Linear):
            continue
        is_convolution = isinstance(module, nn.Conv2d)
        if settings.initialisation == "koch":
            nn.init.normal_(module.weight, 0, 0.01 if is_convolution else 0.2)
            if module.bias is not None:
                nn.init.normal_(module.bias, 0.5, 0.01)
        elif settings.initialisation == "he-glorot":
            (nn.init.kaiming_normal_ if is_convolution else nn.init.xavier_uniform_)(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
    if settings.initialisation == "default" and isinstance(network.head, WeightedL1Head):
        # Start as a plain distance, so that the twin has something to learn from at once.
        alpha = network.head.alpha
        nn.init.constant_(alpha.weight, (-32 if settings.head_bias else -4) / settings.embedding)
        if settings.head_bias:  # Unrelated embeddings differ by about 1/4, for a logit near -2.
            nn.init.constant_(alpha.bias, 6)
