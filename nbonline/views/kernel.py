"""What we ask of the Jupyter kernel. Its private names are used here and nowhere else."""

import sys
from typing import Any


def _kernel() -> Any:
    # A process that has not imported IPython is no kernel, and should not pay for the import.
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def attended() -> bool:
    """Whether a person ran this cell. Tools such as nbclient and nbval do not offer stdin."""
    kernel = _kernel()
    return kernel is not None and bool(getattr(kernel, "_allow_stdin", True))
