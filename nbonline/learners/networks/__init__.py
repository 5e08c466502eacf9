"""Layered networks, and networks that grow."""

from nbonline.learners.networks.cascade import CascadeCorrelation
from nbonline.learners.networks.mlp import MLP
from nbonline.learners.networks.upstart import Upstart

__all__ = ["MLP", "CascadeCorrelation", "Upstart"]
