"""Sharing tracks a leader that changes, where static weights cannot (Herbster and Warmuth)."""

import numpy as np

import nbonline as nb


def results():
    """64 experts pay ½a², a uniform on [0, ½]; in each of four parts one pays a tenth of that."""
    losses = 0.5 * np.random.default_rng(0).uniform(0, 0.5, size=(800, 64)) ** 2
    losses[np.arange(800), np.arange(800) // 200] /= 10
    settings = {"rate": 4, "loss": "linear", "mix_loss": True}
    run = nb.Run(
        {"static": nb.Hedge(**settings), "share": nb.FixedShare(alpha=3 / 799, **settings)}
    )
    run.stream(nb.Stream(losses))
    static, share = run["static"], run["share"]
    best = share.loss - share.regret
    template = "mix loss: static {:.1f}, fixed share {:.1f}, bound {:.1f}, best sequence {:.1f}"
    yield (
        "Sharing tracks",
        template.format(25.1, 10.1, 12.3, 3.2),
        template.format(static.loss, share.loss, best + share.bound, best),
    )
