"""Many runs at once: learners × settings × data × seeds."""

from nbonline.sweeps.driver import sweep
from nbonline.sweeps.results import Sweep

__all__ = ["Sweep", "sweep"]
