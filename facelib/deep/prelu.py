"""PReLU whose gradient is quick on a CPU."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PReLU(nn.PReLU):
    """As :class:`torch.nn.PReLU`, whose backward pass on a CPU is a scalar loop that can outlast the convolutions."""

    def forward(self, input: Tensor) -> Tensor:  # (n, channels, rows, columns)
        return _PReLU.apply(input, self.weight) if input.device.type == "cpu" else super().forward(input)


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(x, slope)
        return F.prelu(x, slope.to(x.dtype))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = ctx.saved_tensors
        positive = torch.ops.aten.threshold_backward(gradient, x, 0)
        # The slope's gradient is the sum of gradient * x where x is not positive. Batch normalisation's backward
        # pass sums just such a product for each channel, in one sweep and in the slope's precision.
        zero, one = torch.zeros_like(slope), torch.ones_like(slope)
        _, of_slope, _ = torch.ops.aten.native_batch_norm_backward(
            gradient - positive, x, one, zero, one, zero, one, True, 0.0, [False, True, False]
        )
        return positive.lerp_(gradient, slope.to(x.dtype)[:, None, None]), of_slope
