"""How an encoder ends a chunk where the schema grows."""


class Grows(Exception):
    """A feature or class first appears at row `at` of a block, so a chunk must end before it."""

    def __init__(self, at: int) -> None:
        self.at = at


def only_at_start(at: int) -> None:
    """Let the schema grow on the first row of a block, and on no other."""
    if at > 0:
        raise Grows(int(at))
