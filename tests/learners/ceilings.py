"""Checks a track's regret against its bounds and its certificate alike."""

import numpy as np


def ceilings(track):
    """Each curve that claims to lie above the regret."""
    curves = [*(bound.values for bound in track.bounds), track.curves["certificate"]]
    return [curve for curve in curves if curve is not None]


def held(track, rounding=1e-12, relative=0.0):
    """Asserts that no ceiling is passed at any checkpoint, and gives how many there are."""
    regret = track.curves["regret"]
    for ceiling in ceilings(track):
        assert (regret <= ceiling + rounding + relative * np.abs(regret)).all()
    return len(ceilings(track))
