"""The small real data sets that scikit-learn ships, as prepared tables.

Those that come sorted by class are shuffled with `seed`. Further keywords are those of `Stream`.
"""

from typing import Any

from nbonline.datasets.base import Dataset
from nbonline.streams import Stream


def diabetes(**options: Any) -> Stream:
    """A year's progress of diabetes in 442 patients, from ten measurements (Efron et al., 2004).

    >>> diabetes().rows
    442
    """
    return _table("diabetes", "progression", options, scaled=False)


def breast_cancer(seed: int = 0, **options: Any) -> Stream:
    """569 tumours, benign or malignant, from 30 measurements (Wolberg, Street and Mangasarian).

    >>> breast_cancer().rows
    569
    """
    return _table("breast_cancer", "diagnosis", {"shuffle": seed} | options)


def wine(seed: int = 0, **options: Any) -> Stream:
    """178 wines of three cultivars, from 13 chemical measurements (Forina et al.).

    >>> wine().rows
    178
    """
    return _table("wine", "cultivar", {"shuffle": seed} | options)


def iris(seed: int = 0, **options: Any) -> Stream:
    """150 irises of three species, from four lengths (Anderson, 1935; Fisher, 1936).

    >>> iris().rows
    150
    """
    return _table("iris", "species", {"shuffle": seed} | options)


def digits(seed: int = 0, **options: Any) -> Stream:
    """1,797 handwritten digits of 8 by 8 pixels (Alpaydin and Kaynak, 1998).

    >>> digits().rows
    1797
    """
    return _table("digits", "digit", {"shuffle": seed, "loss": "softmax"} | options)


def _table(name: str, target: str, options: dict[str, Any], **loading: Any) -> Stream:
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")(**loading)
    y = found.target_names[found.target] if "target_names" in found else found.target
    columns = dict(zip(found.feature_names, found.data.T, strict=True))
    stream = Dataset(columns | {target: y}, target=target, **options)
    stream.title = name
    return stream
