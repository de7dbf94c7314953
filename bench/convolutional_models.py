"""A detector and a segmenter for `export_models.py`, of kinds that transformers lacks."""

import torch
from torch import nn
from torch.nn import functional


def convolution(inputs, outputs, size=1, stride=1):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs), nn.SiLU()
    )


class Stage(nn.Module):
    """Half of the channels pass through a chain of blocks, and all that was made on the way is joined."""

    def __init__(self, inputs, outputs, depth=1, residual=False):
        super().__init__()
        half, self.residual = outputs // 2, residual
        self.first, self.last = convolution(inputs, outputs), convolution((2 + depth) * half, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(convolution(half, half, 3), convolution(half, half, 3)) for _ in range(depth)
        )

    def forward(self, x):
        parts = list(self.first(x).chunk(2, 1))
        for block in self.blocks:
            parts.append(block(parts[-1]) + parts[-1] if self.residual else block(parts[-1]))
        return self.last(torch.cat(parts, 1))


class Pyramid(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.first, self.last = convolution(channels, channels // 2), convolution(2 * channels, channels)

    def forward(self, x):
        parts = [self.first(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.last(torch.cat(parts, 1))


def down(channels, depth):
    return nn.Sequential(convolution(channels // 2, channels, 3, 2), Stage(channels, channels, depth, residual=True))


def head(inputs, hidden, outputs):
    return nn.Sequential(convolution(inputs, hidden, 3), convolution(hidden, hidden, 3), nn.Conv2d(hidden, outputs, 1))


class Detector(nn.Module):
    """The shape of YOLOv8n. It gives four distances and the scores of 80 classes for each cell of three grids."""

    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(convolution(3, 16, 3, 2), down(32, 1), down(64, 2))
        self.middle, self.coarse = down(128, 2), nn.Sequential(down(256, 1), Pyramid(256))
        self.stages = nn.ModuleList([Stage(384, 128), Stage(192, 64), Stage(192, 128), Stage(384, 256)])
        self.halve = nn.ModuleList(convolution(channels, channels, 3, 2) for channels in (64, 128))
        self.boxes = nn.ModuleList(head(channels, 64, 64) for channels in (64, 128, 256))
        self.classes = nn.ModuleList(head(channels, 80, 80) for channels in (64, 128, 256))

    def forward(self, x):
        fine = self.fine(x)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.stages[0](torch.cat([functional.interpolate(coarse, scale_factor=2.0), middle], 1))
        fine = self.stages[1](torch.cat([functional.interpolate(middle, scale_factor=2.0), fine], 1))
        middle = self.stages[2](torch.cat([self.halve[0](fine), middle], 1))
        coarse = self.stages[3](torch.cat([self.halve[1](middle), coarse], 1))
        grids = zip(self.boxes, self.classes, (fine, middle, coarse))
        cells = torch.cat([torch.cat([boxes(x), classes(x)], 1).flatten(2) for boxes, classes, x in grids], 2)
        bins, scores = cells.split([64, 80], 1)
        bins = bins.view(len(x), 4, 16, -1).transpose(1, 2).softmax(1)
        distances = functional.conv2d(bins, torch.arange(16.0).view(1, 16, 1, 1)).flatten(1, 2)
        return torch.cat([distances, scores.sigmoid()], 1)


def normalised(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.InstanceNorm2d(outputs, affine=True), nn.LeakyReLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.LeakyReLU(),
    )  # fmt: skip


class UNet(nn.Module):
    """A U-Net with instance and group norms, which goes up by transposed convolutions."""

    def __init__(self, widths=(16, 32, 64, 128, 256)):
        super().__init__()
        self.down = nn.ModuleList(map(normalised, (3, *widths), widths))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in widths[-2::-1])
        self.up = nn.ModuleList(normalised(2 * width, width) for width in widths[-2::-1])
        self.classes = nn.Conv2d(widths[0], 4, 1)

    def forward(self, x):
        skipped = []
        for block in self.down[:-1]:
            skipped.append(block(x))
            x = functional.max_pool2d(skipped[-1], 2)
        x = self.down[-1](x)
        for enlarge, block in zip(self.enlarge, self.up):
            x = block(torch.cat([enlarge(x), skipped.pop()], 1))
        return self.classes(x).softmax(1)
