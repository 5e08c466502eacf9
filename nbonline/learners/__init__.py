"""The algorithms."""

from nbonline.learners import additive, auto, experts, logarithmic, metric, networks
from nbonline.learners.additive import *
from nbonline.learners.auto import *
from nbonline.learners.base import Learner
from nbonline.learners.experts import *
from nbonline.learners.foreign import as_learner
from nbonline.learners.logarithmic import *
from nbonline.learners.metric import *
from nbonline.learners.networks import *

__all__ = ["Learner", "as_learner"]
__all__ += additive.__all__
__all__ += auto.__all__
__all__ += experts.__all__
__all__ += logarithmic.__all__
__all__ += metric.__all__
__all__ += networks.__all__
