"""Turn a margin into the chance that the winning label is right, from out-of-fold scores."""

import numpy as np

from agent.fits import Calibration, margins
from agent.hypervectors import Floats, Ints


def calibrate(held_out: Floats, labels: Ints) -> Calibration:
    winners, leads = margins(held_out.astype(float))
    spread = float(leads.mean()) or 1.0
    right = winners == labels
    # A label that seldom wins stays near the curve of all labels together.
    pooled = _logistic(leads / spread, right, np.array([1.0, 0.0]))
    curves = [
        _logistic(leads[winners == label] / spread, right[winners == label], pooled)
        for label in range(held_out.shape[1])
    ]
    return Calibration(
        [round(float(slope) / spread, 6) for slope, _ in curves],
        [round(float(offset), 6) for _, offset in curves],
    )


def _logistic(leads: Floats, right: Ints, prior: Floats) -> Floats:
    """Slope and offset, by Newton's method with a unit pull towards `prior`."""
    inputs = np.stack([leads, np.ones_like(leads)])
    curve = np.zeros(2)
    for _ in range(25):
        chance = 0.5 + 0.5 * np.tanh(curve @ inputs / 2)
        gradient = inputs @ (chance - right) + curve - prior
        curvature = (inputs * chance * (1 - chance)) @ inputs.T + np.eye(2)
        curve -= np.linalg.solve(curvature, gradient)
    return curve
