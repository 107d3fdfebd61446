"""A small U-Net (Ronneberger et al. 2015) that says what each place of a grey picture is."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from oneglyph.training.layers import normalised_convolution

_WINDOW = 9  # In cells of 4 pixels: about two symbols.
_FLATTEST = 0.02


class Segmenter(nn.Module):
    """`widths` are for cells of 2, 4, 8 and 16 pixels. Maps come in cells of `stride`."""

    def __init__(self, widths: tuple[int, int, int, int], maps: int, stride: int) -> None:
        super().__init__()
        first, fine, middle, coarse = widths
        self._upscale = 4 // stride
        self.fine = nn.Sequential(
            *normalised_convolution(3, first, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            _layer(first, fine, stride=2),
            _layer(fine, fine),
        )
        self.middle = nn.Sequential(_layer(fine, middle, stride=2), _layer(middle, middle))
        self.coarse = nn.Sequential(_layer(middle, coarse, stride=2), _layer(coarse, coarse))
        self.context = _layer(coarse, coarse)
        self.from_coarse = normalised_convolution(coarse, middle, 1)
        self.middle_again = _layer(middle, middle)
        self.from_middle = normalised_convolution(middle, fine, 1)
        self.fine_again = nn.Sequential(_layer(fine, fine), _layer(fine, fine * 3 // 2))
        self.head = nn.Conv2d(fine * 3 // 2, 2 + maps * self._upscale**2, 1)

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """[pictures, 1, height, width], both multiples of 16, gives the maps and the tones.

        The tones, in cells of 4, are a gain and an offset that turn grey into ink.
        """
        moments = functional.avg_pool2d(torch.cat([grey, grey * grey], dim=1), 4)
        for window in ((1, _WINDOW), (_WINDOW, 1)):
            padding = (window[0] // 2, window[1] // 2)
            moments = functional.avg_pool2d(moments, window, 1, padding, count_include_pad=False)
        mean = moments[:, :1]
        gain = 1 / ((moments[:, 1:] - mean * mean).clamp(min=0).sqrt() + _FLATTEST)
        relief = grey - enlarged(mean, 4)
        inputs = torch.cat([2 * grey - 1, 4 * relief, relief * enlarged(gain, 4)], dim=1)
        if not torch.compiler.is_exporting():
            inputs = inputs.contiguous(memory_format=torch.channels_last)

        fine = self.fine(inputs)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        coarse = coarse + self.context(coarse)
        middle = self.middle_again(middle + _doubled(self.from_coarse(coarse)))
        outputs = self.head(self.fine_again(fine + _doubled(self.from_middle(middle))))
        slope = 0.3 * outputs[:, :1] * gain
        tones = torch.cat([slope, 0.3 * outputs[:, 1:2] - slope * mean], dim=1)
        return functional.pixel_shuffle(outputs[:, 2:].contiguous(), self._upscale), tones


def enlarged(maps: Tensor, factor: int) -> Tensor:
    return functional.interpolate(maps.contiguous(), scale_factor=factor, mode="bilinear")


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2, mode="nearest")


def _layer(inputs: int, outputs: int, *, stride: int = 1) -> nn.Sequential:
    layer = normalised_convolution(inputs, outputs, 3, stride=stride, padding=1)
    return layer.append(nn.ReLU(inplace=True))
