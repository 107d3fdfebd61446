"""The building blocks of the twin networks."""

import torch
from torch import Tensor, nn


class Convolution(nn.Conv2d):
    """`nn.Conv2d` for square maps, with other routes to the same result when training on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if torch.compiler.is_exporting() or not input.is_cpu:
            return super().forward(input)
        if self.kernel_size == (1, 1) and self.in_channels < 8:
            # With a stride, torch 2.13's backward pass corrupts memory here on AVX2.
            step = self.stride[0]
            return nn.functional.conv2d(input[..., ::step, ::step], self.weight, self.bias)
        is_large = self.kernel_size[0] >= 7 and self.in_channels >= 16
        is_valid = self.stride == (1, 1) and self.padding == (0, 0)
        # Transforming the kernels costs as much as several pictures.
        if is_large and is_valid and len(input) >= 16:
            return self._through_fourier(input)
        return super().forward(input)

    def _through_fourier(self, input: Tensor) -> Tensor:
        """Several times faster for Koch's 7x7 layer, which is most of his network's work."""
        size, kernel = input.shape[-1], self.kernel_size[0]
        half = size // 2 + 1
        waves = torch.fft.fft(torch.eye(size))[:, :kernel].conj()
        basis = torch.kron(waves, waves[:half])
        taps = self.weight.permute(2, 3, 1, 0).reshape(kernel**2, -1)
        filters = torch.complex(basis.real @ taps, basis.imag @ taps)
        spectra = torch.fft.rfft2(input).permute(2, 3, 0, 1).flatten(0, 1).contiguous()
        # One matrix product [pictures, inputs] x [inputs, outputs] for each frequency.
        mixed = spectra @ filters.view(size * half, self.in_channels, self.out_channels)
        maps: Tensor = torch.fft.irfft2(mixed.unflatten(0, (size, half)), (size, size), dim=(0, 1))
        valid = size - kernel + 1
        maps = maps[:valid, :valid].permute(2, 3, 0, 1)
        maps = maps.contiguous(memory_format=torch.channels_last)
        return maps if self.bias is None else maps + self.bias[:, None, None]


class SqueezeExcitation(nn.Module):
    """Reweight channels by what the whole map holds (Hu, Shen and Sun 2018)."""

    def __init__(self, channels: int, ratio: int) -> None:
        super().__init__()
        hidden = max(1, channels // ratio)
        self.gate = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels), nn.Sigmoid()
        )

    def forward(self, maps: Tensor) -> Tensor:
        weights: Tensor = self.gate(maps.mean(dim=(2, 3)))
        return maps * weights[:, :, None, None]


class ResidualBlock(nn.Module):
    """Two 3x3 convolutions around a shortcut (He et al. 2016), optionally with SE."""

    def __init__(
        self, inputs: int, outputs: int, *, stride: int, shortcut: bool, se_ratio: int | None
    ) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            *normalised_convolution(inputs, outputs, 3, stride=stride, padding=1),
            nn.ReLU(inplace=True),
            *normalised_convolution(outputs, outputs, 3, padding=1),
        )
        if se_ratio:
            self.branch.append(SqueezeExcitation(outputs, se_ratio))
        self.shortcut: nn.Module | None = None
        if shortcut and stride == 1 and inputs == outputs:
            self.shortcut = nn.Identity()
        elif shortcut:
            self.shortcut = normalised_convolution(inputs, outputs, 1, stride=stride)

    def forward(self, maps: Tensor) -> Tensor:
        result: Tensor = self.branch(maps)
        if self.shortcut is not None:
            result = result + self.shortcut(maps)
        return result.relu_()


def normalised_convolution(
    inputs: int, outputs: int, kernel: int, *, stride: int = 1, padding: int = 0
) -> nn.Sequential:
    convolution = Convolution(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Input(nn.Module):
    """Add a margin of paper. Signed input is 1 for paper and -1 for ink, not 0 and 1."""

    def __init__(self, *, margin: int, signed: bool) -> None:
        super().__init__()
        self.margin, self.signed = margin, signed

    def forward(self, ink: Tensor) -> Tensor:
        if self.margin:
            ink = nn.functional.pad(ink, [self.margin] * 4)
        return 1 - 2 * ink if self.signed else ink


class UnitLength(nn.Module):
    """Scale to length 1, or to less for a photograph or noise, which then scores low against all.

    `clutter` measures that: up to 1 for symbols, and more for what is none.
    """

    clutter: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("clutter", torch.zeros(width))

    def forward(self, embeddings: Tensor) -> Tensor:
        unit = nn.functional.normalize(embeddings, dim=1)
        return unit * (3 - 2 * unit @ self.clutter).clamp(0.2, 1.0)[:, None]


class CosineHead(nn.Module):
    """Scores embeddings of length 1: [..., n, width] and [..., m, width] give [..., n, m]."""

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return first @ second.mT


class WeightedL1Head(nn.Module):
    """Koch's head before its sigmoid: sum(alpha * |h1 - h2|). Shapes as for `CosineHead`."""

    def __init__(self, width: int, *, bias: bool = False) -> None:
        super().__init__()
        self.alpha = nn.Linear(width, 1, bias)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        differences = torch.abs(first.unsqueeze(-2) - second.unsqueeze(-3))
        scores: Tensor = self.alpha(differences).squeeze(-1)
        return scores
