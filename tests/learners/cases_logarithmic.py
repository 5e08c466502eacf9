from functools import partial

import nbonline as nb
from tests.learners.cases import Case, disjunction, numbers, unit_interval

CASES = {
    "RLS": Case(nb.RLS, numbers),
    "RLS clipped": Case(partial(nb.RLS, ridge=0.1, clip=1), unit_interval),
    "Forward": Case(partial(nb.Forward, ridge=2.0), numbers),
    "Bernoulli": Case(nb.Bernoulli, lambda rng, n: disjunction(rng, n)[:1], labelled=False),
    "Gaussian": Case(nb.Gaussian, lambda rng, n: numbers(rng, n)[:1], labelled=False),
}
