import nbonline as nb
from tests.learners.cases import Case, disjunction, numbers, three_classes, two_classes

CASES = {
    "Auto": Case(nb.Auto, numbers),
    "Auto logistic": Case(nb.Auto, two_classes),
    "Auto softmax": Case(nb.Auto, three_classes),
    "Auto indicators": Case(nb.Auto, disjunction),
}
