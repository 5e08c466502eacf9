"""Minimise a convex loss of linear scores, plus a ridge, over a convex region.

`solve.py` chooses a method. Each method repeatedly minimises a quadratic model (`hessian.py`,
`quadratics.py`) of the loss on the rows (`design.py`) over the region (`regions.py`).
"""
