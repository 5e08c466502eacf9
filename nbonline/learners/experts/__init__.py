"""Learners that combine the forecasts of experts."""

from nbonline.learners.experts.hedge import AdaHedge, FollowTheLeader, Hedge, WeightedMajority
from nbonline.learners.experts.mixable import Aggregating, WeightedAverage
from nbonline.learners.experts.polynomial import MLPoly
from nbonline.learners.experts.portfolio import ChiSquared
from nbonline.learners.experts.sharing import FixedShare, VariableShare

__all__ = [
    "AdaHedge",
    "Aggregating",
    "ChiSquared",
    "FixedShare",
    "FollowTheLeader",
    "Hedge",
    "MLPoly",
    "VariableShare",
    "WeightedAverage",
    "WeightedMajority",
]
