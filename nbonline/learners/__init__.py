"""The algorithms."""

from nbonline.learners.additive import *
from nbonline.learners.auto import *
from nbonline.learners.experts import *
from nbonline.learners.logarithmic import *
from nbonline.learners.metric import *
from nbonline.learners.networks import *
