"""Dropout that is quick on a CPU at the rate of one half."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """As :class:`torch.nn.Dropout`, which draws a number for each unit; at one half, a bit for each will do.

    After a first convolution, drawing those numbers takes longer than all the rest of a small network.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p != 0.5 or input.device.type != "cpu":
            return super().forward(input)
        words = torch.empty(input.numel() // 64 + 1, dtype=torch.int64).random_(-(2**63), None)
        bits_of_byte = 2 * (torch.arange(256)[:, None] >> torch.arange(8) & 1).to(input.dtype)
        mask = bits_of_byte.index_select(0, words.view(torch.uint8).int())
        return input * mask.as_strided(input.shape, torch.empty_like(input).stride())
