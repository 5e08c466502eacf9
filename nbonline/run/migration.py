"""From the tree of an older format to today's. A run goes on as it would have in its release."""

import numpy as np

from nbonline.core.arrays import Tree
from nbonline.streams.rows import name_key
from nbonline.streams.seen import format_1
from nbonline.streams.terms import UNNAMED


def from_format_1(run: Tree) -> Tree:
    """Format 2 changed how rows are remembered, what learners get of a table, and late labels."""
    feed, histories = run["feed"], [run["history"], *(t["history"] for t in run["tracks"])]
    encoder, terms = feed["encoder"], {}
    if encoder:
        schema, inputs = encoder["schema"], encoder["inputs"]
        encoder["labelled"] = run["history"]["t"]
        terms = {
            "target": UNNAMED if schema["target"] in ("y", "label") else schema["target"],
            "index": schema["index"] and UNNAMED,
            "delay": run["history"]["delay"],
        }
        if inputs["kind"] == "table":
            inputs["layout"]["scales_for_all"] = True
            _restore_case(inputs["layout"]["slots"])
    feed["seen"] = format_1.migrated(feed, run["history"], indexed=bool(terms.get("index")))
    feed |= {"terms": terms, "passed_over": 0, "remarks": feed["changes"]}
    for history in filter(None, histories):
        history["unscored"] = 0
    for record in filter(None, (track["record"] for track in run["tracks"])):
        card, lag = record["card"], record["lag"]
        card["arrived"] = np.r_[card["t"], card["t"], card.pop("labels")]
        card["waiting"] = np.zeros((0, 3))
        if lag and lag["waiting"]:
            lag["waiting"]["promised"] = lag["state"].pop("promised", None)
    return run


def _restore_case(slots: list[Tree]) -> None:
    """Of two columns that differ only in letter case, format 1 renamed the second "T (2)"."""
    names = [name for _, name, *_ in slots]
    for slot in slots:
        name = slot[1].removesuffix(" (2)")
        if name not in names and name_key(name) in map(name_key, names):
            slot[1] = name
