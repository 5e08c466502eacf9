"""What a worker does: takes members over a course."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from nbonline.core.arrays import Floats
from nbonline.core.errors import DataError
from nbonline.learners import Learner, as_learner
from nbonline.learners.base import BadRow
from nbonline.learners.foreign.base import Foreign
from nbonline.run import Run
from nbonline.sweeps import lanes
from nbonline.sweeps.course import Course
from nbonline.sweeps.outcome import Outcome
from nbonline.tracks.history import History
from nbonline.tracks.record import Record
from nbonline.tracks.scorecard import LEARNER
from nbonline.tracks.standing import Past

Unit = Mapping[int, Learner]
"""Members by number that learn together: one, or several that fit `lanes`."""


def made(make: Callable[[], Any]) -> Learner:
    learner = as_learner(value := make())
    if learner is None:
        raise TypeError(f"Expected the function to make a learner, but it gave {value!r}.")
    return learner


def work(course: Course, units: list[Unit]) -> dict[int, Outcome]:
    """The outcome of each member. One that fails takes no other with it."""
    outcomes: dict[int, Outcome] = {}
    for unit in units:
        if len(unit) > 1:
            with suppress(Exception):  # each member meets it again below, and reports it
                outcomes |= lanes.race(course, unit)
        for number, learner in unit.items():
            try:
                outcomes[number] = outcomes.get(number) or _alone(course, learner)
            except Exception as error:
                outcomes[number] = Outcome.failed(error)
    return outcomes


def _alone(course: Course, learner: Learner) -> Outcome:
    # Other libraries' models are slow, and an interrupt waits for the rows in hand.
    stride = 256 if isinstance(learner, Foreign) else 1 << 16
    if (history := course.history()) is None:
        run = Run({"member": learner}, course.against)
        run.attach(course.data())
        track, limit = run["member"], course.rows or 1 << 62
        while not (course.stopped or track.unstable) and run.advance(min(stride, limit - run.t)):
            pass
        return _outcome(course, track.begun, lambda past: track.standing().regret)
    record = _replayed(course, history, learner, stride)
    return _outcome(
        course, record, lambda past: past.loss - course.paid(record.view, history)[past.t]
    )


def _replayed(course: Course, history: History, learner: Learner, stride: int) -> Record:
    record = Record.begin(learner, history.chunks[0].schema, course.against, history)
    learner.check_columns(history.sample)
    while record.t < history.t and not (record.unstable or course.stopped):
        _, chunk = next(history.between(record.t, record.t + stride))
        try:
            record = record.after(chunk, history)
        except BadRow as bad:
            raise DataError(f"Row {record.t + bad.position + 1:,}: {bad.problem}") from None
    return record


def _outcome(course: Course, record: Record, regret: Callable[[Past], Floats]) -> Outcome:
    task = record.view.task
    if course.stopped:
        return Outcome()
    if record.unstable:
        note = f"It became unstable at row {record.t + 1:,}. {record.view.learner.remedy(task)}"
        return Outcome("unstable", note, record.t, task.loss.name)
    if record.t <= record.history.unscored:
        raise DataError(f"No label arrives within these {record.t:,} rows, so none is scored.")
    past, card = Past.of(record), record.scorecard
    errors = float(card.totals[LEARNER][1])
    return Outcome.done(task, past.t, past.loss, regret(past), errors, card.weight)
