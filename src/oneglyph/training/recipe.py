"""A recipe says what to train and how. It is a TOML file, checked before any work starts."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from oneglyph.datasets.splits import SplitName
from oneglyph.errors import TrainingError
from oneglyph.pictures.preparation import Preparation

BUILT_IN = Path(__file__).parent / "recipes"

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
BelowOne: TypeAlias = Annotated[float, Field(ge=0, lt=1)]
AtLeastTwo: TypeAlias = Annotated[int, Field(ge=2)]
SourceName: TypeAlias = Literal[
    "worn",
    "marked",
    "joined",
    "latin",
    "scripts",
    "han",
    "pictograms",
    "clutter",
    "more",
    "type",
    "near-misses",
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class DataSettings(Settings):
    split: SplitName = "background"
    size: Annotated[int, Field(ge=8, le=512)] = 32
    centre: bool = True

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.size, self.centre)


class SyntheticSettings(Settings):
    pictures: PositiveInt = 100_000
    shares: dict[SourceName, Annotated[float, Field(gt=0, le=1)]] = {}
    upright: Share = 0.6

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if sum(self.shares.values()) >= 1:
            raise ValueError("the shares must add up to less than 1; the rest is the data's own")
        return self


class NetworkSettings(Settings):
    fine_tune: bool = False
    kind: Literal["koch", "resnet"] = "resnet"
    widths: Annotated[list[PositiveInt], Field(min_length=1)] = [16, 32, 64]
    embedding: PositiveInt = 128
    head: Literal["cosine", "weighted-l1"] = "cosine"
    whitening: BelowOne = 0.0
    int8: bool = False
    head_bias: bool = False
    signed_input: bool = False
    initialisation: Literal["default", "koch", "he-glorot"] = "default"
    # Koch's network only.
    kernels: list[PositiveInt] = [10, 7, 4, 4]
    batch_norm: bool = True
    # The ResNet only.
    stem_kernel: PositiveInt = 5
    margin: NonNegativeInt = 2
    depth: PositiveInt = 1
    first_stage: bool = True
    shortcuts: bool = True
    se: bool = True
    se_ratio: PositiveInt = 4

    @property
    def layer_count(self) -> int:
        """Convolutions (for the ResNet: the stem and the stages), the dense layer and the head."""
        return len(self.widths) + (2 if self.kind == "koch" else 3)

    @property
    def smallest_size(self) -> int:
        """The input that leaves the last convolution a map of one pixel."""
        if self.kind == "resnet":
            return self.stem_kernel - 2 * self.margin
        size = self.kernels[-1]
        for kernel in reversed(self.kernels[:-1]):
            size = 2 * size + kernel - 1
        return size

    @model_validator(mode="after")
    def _one_kernel_per_width(self) -> Self:
        if self.kind == "koch" and len(self.kernels) != len(self.widths):
            raise ValueError("kernels and widths must be equally long")
        return self


class SamplingSettings(Settings):
    kind: Literal["classes", "pairs"] = "classes"
    # Batches of classes, in which every pair is used.
    classes: AtLeastTwo = 32
    drawings: AtLeastTwo = 4
    from_one_group: PositiveInt = 16
    turned_classes: bool = False
    steps_per_epoch: PositiveInt = 100
    scale: PositiveFloat = 24.0
    margin: NonNegativeFloat = 0.1
    # A fixed set of separate pairs.
    pairs: AtLeastTwo = 30_000
    distorted_copies: NonNegativeInt = 8
    batch: AtLeastTwo = 128


class DistortionSettings(Settings):
    chance: Share = 1.0
    rotation: NonNegativeFloat = 0.0
    shear: BelowOne = 0.0
    scale: BelowOne = 0.0
    shift: Share = 0.0
    elastic: Share = 0.0
    pen: Share = 0.0


class OptimiserSettings(Settings):
    kind: Literal["muon", "adam", "adagrad", "adadelta", "momentum"] = "muon"
    rate: PositiveFloat | list[PositiveFloat] = 3e-3
    momentum: BelowOne | list[BelowOne] = 0.9
    l2: NonNegativeFloat | list[NonNegativeFloat] = 0.0
    muon_rate: PositiveFloat = 0.02
    muon_decay: NonNegativeFloat = 0.0


class ScheduleSettings(Settings):
    epochs: PositiveInt = 10
    decay: Literal["linear"] | Annotated[float, Field(gt=0, le=1)] = "linear"
    patience: NonNegativeInt = 0
    validate_every: PositiveInt = 1


class Recipe(Settings):
    """docs/training.md explains each setting."""

    data: DataSettings = DataSettings()
    synthetic: SyntheticSettings = SyntheticSettings()
    network: NetworkSettings = NetworkSettings()
    sampling: SamplingSettings = SamplingSettings()
    distortion: DistortionSettings = DistortionSettings()
    optimiser: OptimiserSettings = OptimiserSettings()
    schedule: ScheduleSettings = ScheduleSettings()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        layers = self.network.layer_count
        for key in ("rate", "momentum", "l2"):
            values = getattr(self.optimiser, key)
            if isinstance(values, list) and len(values) != layers:
                raise ValueError(f"optimiser.{key} needs one value, or one for each of {layers}")
        if self.data.size < (least := self.network.smallest_size):
            raise ValueError(
                f"data.size = {self.data.size} is too small: the network needs {least}"
            )
        if self.network.head == "cosine" and self.sampling.kind == "pairs":
            raise ValueError("sampling.kind 'pairs' needs network.head 'weighted-l1'")
        if "clutter" in self.synthetic.shares and self.network.head != "cosine":
            raise ValueError("the synthetic source 'clutter' needs network.head 'cosine'")
        if self.synthetic.shares and self.sampling.kind == "pairs":
            raise ValueError("synthetic.shares needs sampling.kind 'classes'")
        return self

    @classmethod
    def load(cls, name: str | os.PathLike[str]) -> "Recipe":
        """A built-in recipe by name, or a TOML file."""
        return _checked(_read(Path(name), ()), os.fspath(name))

    def changed(self, changes: dict[str, dict[str, Any]]) -> "Recipe":
        """A copy with some settings replaced, as in `{"optimiser": {"rate": 0.1}}`."""
        return _checked(_merged(self.model_dump(), changes), "recipe")

    def with_network_of(self, recorded: dict[str, Any]) -> "Recipe":
        """A copy for fine-tuning the model that recorded that recipe."""
        own = self.network.model_dump(include={"fine_tune", "whitening", "int8"})
        data = {name: recorded["data"][name] for name in ("size", "centre")}
        return self.changed({"data": data, "network": recorded["network"] | own})

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def _read(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    if str(path) in built_in_names():
        path = BUILT_IN / f"{path}.toml"
    elif extended_by:
        path = extended_by[-1].parent / path
    if not path.is_file():
        names = ", ".join(built_in_names())
        raise TrainingError(f"no recipe '{path}': name a TOML file or one of {names}")
    if path.resolve() in extended_by:
        raise TrainingError(f"{path}: the recipe extends itself")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TrainingError(f"{path}: not readable as TOML in UTF-8: {error}") from error
    if not table:
        raise TrainingError(f"{path}: the recipe is empty")
    if "extends" not in table:
        return table
    return _merged(_read(Path(str(table.pop("extends"))), (*extended_by, path.resolve())), table)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = base | changes
    for name in base.keys() & changes.keys():
        if isinstance(base[name], dict) and isinstance(changes[name], dict):
            merged[name] = base[name] | changes[name]
    return merged


def _checked(table: dict[str, Any], source: str) -> Recipe:
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"][:2]))
        if problem["type"] == "extra_forbidden":
            cause = f"unknown key {key}"
        elif problem["type"] == "value_error":
            cause = str(problem["ctx"]["error"])
        else:
            cause = f"{key} = {problem['input']!r}: {problem['msg']}"
        raise TrainingError(f"{source}: {cause}") from None
