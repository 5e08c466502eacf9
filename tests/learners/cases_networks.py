from functools import partial

import nbonline as nb
from tests.learners.cases import Case, disjunction, numbers, three_classes, two_classes

small = partial(nb.MLP, hidden=6)
cascade = partial(nb.CascadeCorrelation, max_units=3, every=28, memory=60, epochs=15)

CASES = {
    "MLP": Case(small, numbers),
    "MLP deep": Case(partial(nb.MLP, hidden=(5, 4), unit="relu", held_out=0.2), three_classes),
    "MLP in batches": Case(
        partial(small, unit="sigmoid", rate=0.3, batch=8, momentum=0.5), two_classes
    ),
    "MLP pruned": Case(partial(small, decay=0.001, prune=0.5, prune_at=73), numbers),
    "MLP with hints": Case(partial(small, hints=["x1", "x3"], batch=3), two_classes),
    "Upstart": Case(partial(nb.Upstart, every=20, memory=60, epochs=20), two_classes),
    "Upstart on bits": Case(partial(nb.Upstart, every=20, epochs=20), disjunction),
    "CascadeCorrelation": Case(cascade, numbers),
    "CascadeCorrelation softmax": Case(cascade, three_classes),
}
