"""A race as a plain tree. The keys here are the stored format."""

import copy
from collections.abc import Mapping
from dataclasses import replace

from nbonline.core.arrays import Tree
from nbonline.learners.base import Learner
from nbonline.run import soundness
from nbonline.run.race import Race
from nbonline.streams.feed import Feed
from nbonline.tracks import storage
from nbonline.tracks.track import Track


def dump(race: Race, rows: bool) -> Tree:
    tracks = []
    for name, track in race.tracks.items():
        track.learner.check_storable(name)
        record = track.record and track.current
        # Against an adversary each learner has rows of its own.
        own = record and race.duelling and storage.dump_history(record.history, rows)
        tracks.append(
            {
                "name": name,
                "learner": storage.dump_learner(track.learner),
                "record": record and storage.dump_record(record, rows),
                "history": own or None,
            }
        )
    return {
        "against": race.against,
        "prefix": race.prefix,
        "duelling": race.duelling,
        "feed": race.feed.dump(),
        "history": storage.dump_history(race.history, rows),
        "tracks": tracks,
    }


def restore(tree: Tree, supplied: Mapping[str, Learner]) -> Race:
    history = storage.restore_history(tree["history"])
    race = Race(
        tree["against"], tree["prefix"], Feed.restore(tree["feed"]), history, {}, tree["duelling"]
    )
    for saved in tree["tracks"]:
        name, rows = saved["name"], saved["history"] and storage.restore_history(saved["history"])
        learner = storage.restore_learner(name, saved["learner"], supplied.get(name))
        race.tracks[name] = track = Track(learner, race.feed, race.prefix)
        if saved["record"]:
            own = copy.copy(learner)
            if "value" in saved["learner"]["settings"].get("rate", {}):
                own.rate = saved["learner"]["settings"]["rate"]["value"]
            track.record = storage.restore_record(
                saved["record"], own, race.against, rows or history
            )
    soundness.check(race)
    for track in race.tracks.values():
        if (record := track.record) and record.lag:
            # In format 1, Auto's own state was not that of the model which was scored.
            track.record = replace(record, state=record.lag.caught_up(record.view))
    return race
