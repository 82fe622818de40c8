#!/usr/bin/env python3
"""A four-level U-Net on the CPU, trained for a fixed time: what a lab would use if not a forest.

    unet.py TRAIN_IMAGE TRAIN_LABELS FOREGROUND TEST_IMAGE PROBABILITY_OUT [--seconds S] [--width W]

It gets PyTorch's fast path: channels-last, folded batch norm, and bfloat16 where the processor has it.
Sections must be at least 128 wide and high, in multiples of 8.
Prints the best prediction rate of three, without start-up and file I/O.
"""

import argparse
import ctypes
import json
import time
from pathlib import Path

import numpy as np
import tifffile
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

CROP, BATCH, RATE = 128, 4, 4e-3
BFLOAT16 = "bf16" in Path("/proc/cpuinfo").read_text()
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def block(inputs: int, outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        layers += [nn.Conv2d(channels, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [width << level for level in range(4)]
        self.down = nn.ModuleList(block(a, b) for a, b in zip([1, *widths], widths, strict=False))
        self.up = nn.ModuleList(block(widths[level + 1] + widths[level], widths[level]) for level in (2, 1, 0))
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = [self.down[0](x.contiguous(memory_format=torch.channels_last))]
        for down in self.down[1:]:
            skips.append(down(functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for up in self.up:
            x = up(torch.cat([functional.interpolate(x, scale_factor=2), skips.pop()], 1))
        return self.head(x).float()

    def freeze(self) -> "UNet":
        self.eval()
        for layers in (*self.down, *self.up):
            for i in (0, 3):
                layers[i], layers[i + 1] = fuse_conv_bn_eval(layers[i], layers[i + 1]), nn.Identity()
        return self.to(torch.bfloat16 if BFLOAT16 else torch.float32, memory_format=torch.channels_last)


def crop(pairs: torch.Tensor, random: np.random.Generator) -> torch.Tensor:
    z, y, x = (random.integers(n) for n in (len(pairs), pairs.shape[2] - CROP + 1, pairs.shape[3] - CROP + 1))
    piece = pairs[z, :, y : y + CROP, x : x + CROP].rot90(int(random.integers(4)), (1, 2))
    return piece.flip(1) if random.integers(2) else piece


def train(net: UNet, pairs: torch.Tensor, seconds: float) -> None:
    optimiser, random, start = (
        torch.optim.AdamW(net.parameters(), fused=True),
        np.random.default_rng(0),
        time.perf_counter(),
    )
    while (done := (time.perf_counter() - start) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = RATE * min(20 * done + 0.05, 1) * (1 - done)
        batch = torch.stack([crop(pairs, random) for _ in range(BATCH)])
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            logits = net(batch[:, :1])
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, batch[:, 1:]).backward()
        optimiser.step()


def standardise(path: str) -> torch.Tensor:
    stack = torch.tensor(tifffile.imread(path).astype(np.float32))
    return (stack - stack.mean((1, 2), keepdim=True)) / stack.std((1, 2), keepdim=True).clamp(min=1e-6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("train_image", "train_labels", "foreground", "test_image", "output"):
        parser.add_argument(name)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--width", type=int, default=8)
    args = parser.parse_args()
    for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):  # Reusing freed pages is worth about 10 %.
        ctypes.CDLL(None).mallopt(setting, 1 << 30)
    torch.manual_seed(0)
    truth = torch.tensor(tifffile.imread(args.train_labels) == int(args.foreground)).float()
    net = UNet(args.width).to(memory_format=torch.channels_last)
    train(net, torch.stack([standardise(args.train_image), truth], 1), args.seconds)
    net.freeze()
    tests = standardise(args.test_image).to(net.head.weight.dtype)[:, None, None]
    with torch.inference_mode():
        rate = 0.0
        for _ in range(3):
            start = time.perf_counter()
            result = torch.cat([net(section).sigmoid()[0] for section in tests])
            rate = max(rate, result.numel() / (time.perf_counter() - start) / 1e6)
    tifffile.imwrite(args.output, result.numpy(), photometric="minisblack")
    print(json.dumps({"train_s": args.seconds, "mpixel_per_s": round(rate, 3)}))
