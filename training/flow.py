"""Fit the network that points each pixel to the middle of its object. It needs PyTorch."""

import numpy as np
import torch
from scenes import draw_scene, pyramid_of
from torch import nn
from torch.nn import functional

from shapesight.detect.propose.flow import network_input
from shapesight.learn.unet import INPUTS, LAYERS, WIDTHS, UNet

STEPS, BATCH, SIDE, RATE = 18_000, 16, 96, 0.006
INSIDE, RIGHT, DOWN, SIZE = range(INPUTS, INPUTS + 4)


def crops(seed):
    """A scene at its own size and halved: the network's input, then the planes that it should give."""
    image, labels = draw_scene(seed)
    pyramid, levels = pyramid_of(image), []
    for level in 0, 1:
        (tile,) = pyramid.tiles(level)
        planes = network_input(tile.read(), tile.tone)
        own = labels[:: 1 << level, :: 1 << level][: planes.shape[1], : planes.shape[2]]
        levels.append(np.concatenate([planes, targets(own)]).astype(np.float16))
    return levels


def targets(labels):
    y, x = np.indices(labels.shape)
    area, inside = np.bincount(labels.ravel()).clip(1), labels > 0
    across, down = (np.bincount(labels.ravel(), each.ravel()) / area for each in (x, y))
    radius = np.sqrt(area / np.pi)[labels]
    way = (across[labels] - x + 1j * (down[labels] - y)) / radius
    way *= inside / np.maximum(abs(way), 0.4)
    return np.array([inside, way.real, way.imag, np.log(radius)], np.float32)


def crop(rng, scenes):
    """A random square, mirrored and turned, and now and then made a negative."""
    planes = scenes[rng.integers(len(scenes))][int(rng.random() < 0.3)]
    y, x = (rng.integers(size - SIDE + 1) for size in planes.shape[1:])
    planes = planes[:, y : y + SIDE, x : x + SIDE].astype(np.float32)
    for axis, plane in (1, DOWN), (2, RIGHT):
        if rng.random() < 0.5:
            planes = np.flip(planes, axis)
            planes[plane] *= -1
    if rng.random() < 0.5:
        planes = planes[[*range(RIGHT), DOWN, RIGHT, SIZE]].swapaxes(1, 2)
    planes[:INPUTS] *= np.exp(rng.normal(0, 0.15)) * (-1 if rng.random() < 0.05 else 1)
    return planes


class Network(nn.ModuleDict):
    """``UNet``, with batch normalisation."""

    def __init__(self):
        super().__init__()
        for name, (side, channels, width) in LAYERS.items():
            layer = nn.Conv2d(
                channels, width, side, 1 + name.startswith("down"), int(side > 1), bias=side == 1
            )
            self[name] = layer if side == 1 else nn.Sequential(layer, nn.BatchNorm2d(width), nn.ReLU(True))

    def forward(self, image):
        seen = []
        for depth in range(len(WIDTHS)):
            seen.append(image := self[f"same{depth}"](self[f"down{depth}"](image)))
        for depth in reversed(range(len(WIDTHS) - 1)):
            coarse = functional.interpolate(self[f"thin{depth}"](image), scale_factor=2)
            image = self[f"up{depth}"](seen[depth] + coarse)
        return self["head"](image)

    def folded(self):
        weights = {}
        for name, layer in self.eval().items():
            plain = layer if isinstance(layer, nn.Conv2d) else nn.utils.fuse_conv_bn_eval(*layer[:2])
            rows = plain.weight.permute(2, 3, 1, 0).reshape(-1, plain.out_channels)
            weights[name] = torch.vstack([rows, plain.bias]).detach().numpy()
        return UNet(weights)


def loss(network, batch):
    given = network(batch[:, :INPUTS].contiguous(memory_format=torch.channels_last))
    wanted, inside = functional.avg_pool2d(batch[:, INSIDE:SIZE], 2), batch[:, INSIDE, None]
    # The pixels of a small object count for more.
    weight = functional.avg_pool2d(
        1 - inside + 2 * inside * (9 / batch[:, SIZE, None].exp()).clamp(0.3, 3), 2
    )
    misses = functional.binary_cross_entropy_with_logits(given[:, :1], wanted[:, :1], weight.sqrt())
    return misses + 4 * (weight * (given[:, 1:] - wanted[:, 1:]) ** 2).mean()


def fit_network(scenes):
    """A ``UNet`` from the ``crops`` of many scenes."""
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.02, fused=True)
    for done in np.arange(STEPS) / STEPS:
        optimiser.param_groups[0]["lr"] = RATE * min(0.02 + 40 * done, 1, 1.6 * (1 - done))
        optimiser.zero_grad()
        loss(network, torch.from_numpy(np.stack([crop(rng, scenes) for _ in range(BATCH)]))).backward()
        optimiser.step()
    return network.folded()
