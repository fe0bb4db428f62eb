"""MATLAB's five first-order training functions, each on the whole training set at every epoch.

A solver moves the weights ``w`` in place until the error reaches ``goal``, is no longer finite, or ``epochs``
have passed. It returns the epochs taken and the last error. ``work`` is four rows of zeros, each like ``w``.
"""

import numpy as np

from facelib.genetic.backprop import Problem, compiled, error_and_gradient, f32, zeros

#: In the order of the structure chromosome's first gene, which counts from 1.
SOLVERS = ("traingd", "traingdm", "traingdx", "trainrp", "trainscg")
MOMENTUM = 0.9


def solve(p: Problem, w: np.ndarray, solver: str, epochs: int, goal: float, rate: float) -> tuple[int, float]:
    """Train by the named function. ``trainrp`` and ``trainscg`` size their own steps, and ignore ``rate``."""
    shared = p, w, zeros(4 * len(w)).reshape(4, -1), int(epochs), float(goal)
    if solver == "trainrp":
        return resilient(*shared)
    if solver == "trainscg":
        return scaled_conjugate_gradient(*shared)
    return descent(*shared, float(rate), 0.0 if solver == "traingd" else MOMENTUM, solver == "traingdx")


@compiled
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += np.float64(a[j]) * b[j]
    return total


@compiled
def _mix(out: np.ndarray, alpha: float, a: np.ndarray, beta: float, b: np.ndarray) -> None:
    for j in range(len(out)):
        out[j] = f32(alpha) * a[j] + f32(beta) * b[j]


@compiled
def descent(
    p: Problem,
    w: np.ndarray,
    work: np.ndarray,
    epochs: int,
    goal: float,
    rate: float,
    momentum: float,
    adaptive: bool,
) -> tuple[int, float]:
    """Gradient descent with momentum. An adaptive rate grows as the error falls, and undoes a 4% rise."""
    gradient, new_gradient, step, now, new = work[0], work[1], work[2], w, work[3]
    epoch, error = 0, error_and_gradient(p, now, gradient)
    while epoch < epochs and goal < error < np.inf:
        epoch += 1
        for j in range(len(w)):
            step[j] = f32(momentum) * step[j] - f32(rate * (1 - momentum)) * gradient[j]
            new[j] = now[j] + step[j]
        new_error = error_and_gradient(p, new, new_gradient)
        if adaptive and not new_error <= 1.04 * error:
            rate *= 0.7
            step[:] = 0  # or the momentum would retake the step that was undone
            continue
        if adaptive and new_error < error:
            rate *= 1.05
        now, new, gradient, new_gradient, error = new, now, new_gradient, gradient, new_error
    for j in range(len(w)):
        w[j] = now[j]
    return epoch, error


@compiled
def resilient(p: Problem, w: np.ndarray, work: np.ndarray, epochs: int, goal: float) -> tuple[int, float]:
    """Rprop: each weight has a step of its own, which grows while its gradient keeps its sign."""
    gradient, signs, steps = work[0], work[1], work[2]
    steps[:] = 0.07
    epoch, error = 0, error_and_gradient(p, w, gradient)
    while epoch < epochs and goal < error < np.inf:
        epoch += 1
        for j in range(len(w)):
            sign = f32(gradient[j] > 0) - f32(gradient[j] < 0)
            agreement = sign * signs[j]
            factor = f32(1.2) if agreement > 0 else f32(0.5) if agreement < 0 else f32(1)
            steps[j], signs[j] = min(steps[j] * factor, f32(50)), sign
            w[j] -= sign * steps[j]
        error = error_and_gradient(p, w, gradient)
    return epoch, error


@compiled
def scaled_conjugate_gradient(
    p: Problem, w: np.ndarray, work: np.ndarray, epochs: int, goal: float
) -> tuple[int, float]:
    """Møller's method: conjugate directions, with a damped estimate of curvature for the step's length."""
    gradient, new_gradient, direction, new = work[0], work[1], work[2], work[3]
    epoch, error = 0, error_and_gradient(p, w, gradient)
    _mix(direction, -1.0, gradient, 0.0, gradient)
    damping, curvature, moved = 5e-7, 0.0, True
    while epoch < epochs and goal < error < np.inf:
        length2, slope = _dot(direction, direction), -_dot(direction, gradient)
        if slope == 0 or damping > 1e30:  # no step can lower the error
            break
        epoch += 1
        if moved:
            sigma = 5e-5 / np.sqrt(length2)
            _mix(new, 1.0, w, sigma, direction)
            error_and_gradient(p, new, new_gradient)
            curvature = (_dot(direction, new_gradient) + slope) / sigma
        delta = curvature + damping * length2
        if delta <= 0:
            damping = 2 * (damping - delta / length2)
            delta = curvature + damping * length2
        _mix(new, 1.0, w, slope / delta, direction)
        new_error = error_and_gradient(p, new, new_gradient)
        agreement = 2 * delta * (error - new_error) / slope**2  # the fall, over the fall foreseen
        moved = agreement >= 0
        if moved:
            beta = (_dot(new_gradient, new_gradient) - _dot(new_gradient, gradient)) / slope
            _mix(direction, -1.0, new_gradient, beta if epoch % p.n_weights else 0.0, direction)
            for j in range(len(w)):
                w[j] = new[j]
            gradient, new_gradient, error = new_gradient, gradient, new_error
        if agreement >= 0.75:
            damping /= 4
        elif not agreement >= 0.25:
            damping += delta * (1 - agreement) / length2
    return epoch, error
