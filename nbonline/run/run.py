"""Learners racing on the same rows."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from nbonline.core.errors import warn
from nbonline.core.panel import Panel
from nbonline.learners import as_learner
from nbonline.learners.additive.base import Rate
from nbonline.learners.base import Learner, require_positive
from nbonline.learners.foreign import why_no_learner
from nbonline.run import archive, saving
from nbonline.run.race import Bookmark, Race
from nbonline.streams import Adversary, Stream
from nbonline.streams.feed import Feed
from nbonline.tracks import export, panels, reference, storage
from nbonline.tracks.history import KEEP, History
from nbonline.tracks.summary import Summary, summarise
from nbonline.tracks.track import Track
from nbonline.views import progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from polars import DataFrame

    from nbonline.views.dashboard import Dashboard

Names = Sequence[str] | str | None
AT_THE_END = (
    "The data is at its end, and no row is learned twice. "
    "Pass epochs= for more passes, or new=True if these rows only look like earlier ones."
)


class Run:
    """Learners that each predict, pay and update on the same rows.

    Regret is against the best predictor in each learner's own class. `against` takes weights
    instead, or one set for each row, or "linear" for one comparator for all. `regret="prefix"`
    compares each point with the best up to there. `keep` is the budget in bytes for kept rows.

    >>> import nbonline as nb
    >>> race = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3, rate=1 / 3)})
    >>> race.stream(nb.datasets.sparse_target(d=100, k=3), rows=200)
    >>> race.stream(rows=300)
    >>> race.t, race["eg"].regret <= race["eg"].bound
    (500, True)
    """

    def __init__(
        self,
        learners: Mapping[str, Any] | None = None,
        against: ArrayLike | str | None = None,
        regret: Literal["final", "prefix"] = "final",
        keep: int = KEEP,
    ) -> None:
        if not isinstance(learners, Mapping | None):
            raise TypeError("Give the learners by name, as in Run({'gd': GD()}).")
        if regret not in ("final", "prefix"):
            raise ValueError(f"regret= takes 'final' or 'prefix', not {regret!r}.")
        require_positive("keep", keep)
        self._race = Race(reference.checked(against), regret == "prefix", Feed(), History(keep), {})
        self._measures: dict[str, panels.Measure] = {}
        self.watchers: list[Callable[[], None]] = []
        """Called after the run has moved."""
        for name, learner in (learners or {}).items():
            self.add(name, learner)

    # Where it stands

    @property
    def t(self) -> int:
        """The rows learned."""
        return self._race.history.t

    @property
    def total(self) -> int | None:
        """What `t` will be at the end of the data, if that is known."""
        remaining = self._race.remaining
        return None if remaining is None else self.t + remaining

    @property
    def names(self) -> list[str]:
        return list(self._race.tracks)

    @property
    def learners(self) -> dict[str, Learner]:
        return {name: track.learner for name, track in self._race.tracks.items()}

    @property
    def data(self) -> Stream | Adversary | None:
        """Where the next rows come from."""
        return self._race.adversary or self._race.feed.stream

    def __getitem__(self, name: str) -> Track:
        if name not in self._race.tracks:
            raise KeyError(f"There is no learner {name!r}. The run has {self.names}.")
        return self._race.tracks[name]

    def __contains__(self, name: str) -> bool:
        return name in self._race.tracks

    def __iter__(self) -> Any:
        return iter(self.names)

    def __repr__(self) -> str:
        return f"<Run of {', '.join(self.names) or 'no learners'} after {self.t:,} rows>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"watchers": []}

    # Moving it

    def add(self, name: str, learner: Any) -> None:
        """Join a learner, or replace the one of that name. It catches up on the rows so far."""
        if not isinstance(name, str) or (ours := as_learner(learner)) is None:
            hint = f" Call it: {learner.__name__}()." if isinstance(learner, type) else ""
            hint = hint or f" {why_no_learner(learner)}".rstrip()
            raise TypeError(f"Expected a name and a learner, not {name!r} and {learner!r}.{hint}")
        track = self._race.tracks[name] = self._race.caught_up(ours, "A learner that joins late")
        self._race.warn({name: track})
        self._moved()

    def attach(self, data: Stream | Adversary, new: bool = False) -> None:
        """Take the next rows from `data`. Those that it has met are passed over, unless `new`."""
        if not isinstance(data, Stream | Adversary):
            if callable(data):
                raise TypeError("Expected a stream, not a function. Call it: add ().")
            raise TypeError(
                f"Expected a stream, not a {type(data).__name__}. "
                "Wrap it: Stream(X, y), Stream(frame, target=...) or read(path, target=...)."
            )
        self._race.attach(data, new)

    def stream(
        self, data: Stream | Adversary | None = None, rows: int | None = None, new: bool = False
    ) -> None:
        """Learn the next `rows` rows, or all that are left, of `data` or of the data so far.

        `new=True` says that every row of `data` is new, even if it repeats earlier ones.
        """
        if rows is not None and (not isinstance(rows, Integral) or rows < 0):
            raise ValueError(f"rows must be a whole number from zero up, not {rows!r}.")
        if data is not None:
            self.attach(data, new)
        elif new:
            raise ValueError("new=True goes with the data that is new: stream(data, new=True).")
        before = self.t
        try:
            if rows != 0:
                self._ready()
                progress.play(self, rows)
        finally:
            self._moved()
        if rows != 0 and self.t == before and self.total in (None, self.t):
            warn(AT_THE_END)

    def advance(self, limit: int) -> int:
        """Learn one chunk of at most `limit` rows, and give their number: 0 at the end."""
        self._ready()
        return self._race.advance(limit) if limit > 0 else 0

    def _ready(self) -> None:
        if self.data is None:
            raise ValueError("The run has no data. Pass some: stream(data).")
        if not self._race.tracks:
            raise ValueError("The run has no learners. Declare one first, such as gd = GD().")

    def skip(self, rows: int = 1) -> None:
        """Pass over the next rows, such as a bad one in a source that cannot be corrected."""
        self._race.feed.skip(rows)

    def bookmark(self) -> Bookmark:
        return self._race.bookmark()

    def can_rewind(self, bookmark: Bookmark) -> bool:
        """False if going back would lose rows that cannot be read again."""
        return self._race.feed.can_return_to(bookmark.feed)

    def rewind(self, bookmark: Bookmark) -> None:
        """Go back to the rows, learners and rates of `bookmark`."""
        if not self.can_rewind(bookmark):
            raise ValueError("Going back would lose rows of a source that can be read only once.")
        self._race.rewind(bookmark)
        self._moved()

    def what_if(self, name: str, rate: Rate) -> Track:
        """That learner's track had it used `rate` from the start. The run is left as it is."""
        learner: Any = copy.copy(self[name].learner)
        if not hasattr(learner, "rate"):
            raise ValueError(f"{learner!r} has no rate.")
        learner.rate = rate
        return self._race.caught_up(learner, "A what-if")

    def _moved(self) -> None:
        for watcher in list(self.watchers):
            watcher()

    # Reading it

    def summary(self) -> Summary:
        """The learners ranked by loss, with baselines, comparators, regrets and bounds."""
        ended = ["The data is at its end."] if self.t and self.total == self.t else []
        return summarise(self.t, self._race.tracks, [*self._race.feed.notes(), *ended])

    @property
    def panel_names(self) -> list[str]:
        """The panels that can be chosen."""
        return panels.available(self._race.tracks, self._measures)

    @property
    def shown(self) -> list[str]:
        """The panels drawn when none are chosen."""
        return [*panels.defaults(self._race.tracks), *self._measures]

    def measure(self, name: str, function: panels.Measure) -> None:
        """Add a panel that follows `function(weights)` for each learner."""
        self._measures[name] = function
        self._moved()

    def panels(
        self,
        names: Names = None,
        at: int | None = None,
        live: bool = False,
        ghosts: Mapping[str, Track] | None = None,
    ) -> dict[str, Panel]:
        """Panels as data, up to row `at`. `live` is quicker and rougher; `ghosts` are what-ifs."""
        chosen = [names] if isinstance(names, str) else names or self.shown
        return panels.draw(self._race.tracks, chosen, self._measures, ghosts or {}, at, live)

    def plot(self, names: Names = None) -> "Figure":
        """The panels as a matplotlib figure."""
        from nbonline.views.figure import draw

        return draw(list(self.panels(names).values()))

    def show(self, names: Names = None) -> "Dashboard":
        """The interactive dashboard."""
        from nbonline.views.dashboard import Dashboard

        return Dashboard(self, [names] if isinstance(names, str) else names)

    def to_frame(self, what: Literal["curves", "predictions"] = "curves") -> "DataFrame":
        """Each learner's curves, or each kept row's label and predictions, as a Polars frame."""
        if what == "curves":
            return export.curves(self._race.tracks)
        if what != "predictions":
            raise ValueError(f"to_frame takes 'curves' or 'predictions', not {what!r}.")
        if self._race.duelling:
            raise ValueError(
                "An Adversary gives each learner its own rows. Read each track instead."
            )
        if (kept := self._race.history.kept) < self.t:
            warn(f"Only the first {kept:,} of {self.t:,} rows were kept.")
        return export.predictions(self._race.tracks, self._race.history)

    def forecast(self) -> "DataFrame":
        """Each learner's prediction for the last rows that lack a label; with an index, for all."""
        return export.forecasts(self._race.tracks, self._race.feed.pending(), self.total == self.t)

    def save(self, path: str | os.PathLike[str], rows: bool = True) -> None:
        """Write the run to one file, for `load`. With `rows=False` the kept rows stay out of it."""
        archive.write(path, saving.dump(self._race, rows))


def load(path: str | os.PathLike[str], learners: Mapping[str, Learner] | None = None) -> Run:
    """Open a saved run. No code in the file is run, and none is stored in it.

    So `learners` must declare again any learner that has a schedule, loss or map of your own.

    >>> import tempfile, nbonline as nb
    >>> data, run = nb.datasets.sparse_target(), nb.Run({"gd": nb.GD()})
    >>> run.stream(data, rows=50)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     run.save(f"{folder}/run.nbo")
    ...     run = nb.load(f"{folder}/run.nbo")
    >>> run.stream(data, rows=50)
    >>> run.t
    100
    """
    tree, run = archive.read(path), Run()
    with archive.reading(path, passing=storage.Undeclared):
        run._race = saving.restore(tree, learners or {})
    return run
