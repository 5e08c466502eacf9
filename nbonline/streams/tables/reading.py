"""What kind of thing a column holds, and its values as that kind."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nbonline.core.errors import DataError
from nbonline.streams.rows import Values, gaps
from nbonline.streams.sources.base import Options
from nbonline.streams.tables import dates, numbers
from nbonline.streams.values import MISSING_NUMBER, gap_words, to_number, to_word

_ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|uuid|guid))$|[a-z](Id|ID)$")
_DATE_NAME = re.compile(r"(^|[\s_.-])date$|^day$", re.I)
_EPOCH_DAY = 25569
_FLAGS = {"true": 1.0, "false": 0.0}
WORDS = ("category", "text", "id")


@dataclass(frozen=True)
class Reading:
    kind: str
    style: str = ""
    """A decimal mark or a date format."""
    unit: str = ""
    doubt: str | None = None
    """A number that the other decimal mark would read differently, if the column fits both."""


class Cells:
    """A column, and for text its distinct words, so that each is looked at once."""

    def __init__(self, name: str, series: pl.Series, options: Options) -> None:
        if series.dtype.is_nested() or isinstance(series.dtype, pl.Object | pl.BaseExtension):
            raise DataError(f"Column {name!r} holds {series.dtype}. Pass drop={name!r}.")
        self.name, self.options = name, options
        self.declared = series.dtype in (pl.Categorical, pl.Enum)
        self.is_text = self.declared or series.dtype in (pl.String, pl.Binary, pl.Null)
        self.series = _as_text(series) if self.is_text else series

    @cached_property
    def codes(self) -> NDArray[np.uint32]:
        """Each cell's position in `words`."""
        return self.series.fill_null("").cast(pl.Enum(self._distinct)).to_physical().to_numpy()

    @cached_property
    def _distinct(self) -> pl.Series:
        return self.series.fill_null("").unique(maintain_order=True)

    @cached_property
    def words(self) -> pl.Series:
        """The distinct cells, tidied, and null where they spell a gap."""
        words = self._distinct.str.replace_all("\u00a0", " ").str.strip_chars().str.normalize("NFC")
        marked = words.is_in([to_word(marker) or "" for marker in self.options.missing])
        return words.set(marked | words.str.to_lowercase().is_in(gap_words(self.options)), None)

    @cached_property
    def measured(self) -> pl.Series:
        """The same, for a column of numbers or dates."""
        if self.options.literal:
            return self.words
        return self.words.set(
            self.words.str.to_lowercase().is_in(MISSING_NUMBER).fill_null(True), None
        )

    def infer(self) -> Reading | None:
        """How to read this column, or None while it is empty."""
        series = self.series
        if not self.is_text:
            if not (series.drop_nans() if series.dtype.is_float() else series).count():
                return None
            if self._counts_days():
                return Reading("date")
            kinds = {pl.Boolean: "flag", pl.Date: "date", pl.Datetime: "date", pl.Time: "time"}
            return Reading(kinds.get(series.dtype.base_type(), "number"))
        present = self.measured.is_not_null().to_numpy()
        if not present.any():
            return None
        if self.declared:
            return Reading("category")
        words, counts = self.measured.drop_nulls(), np.bincount(self.codes)[present]
        if words.str.to_lowercase().is_in(list(_FLAGS)).all():
            return Reading("flag")
        named_id = bool(_ID_NAME.search(self.name))
        padded = words.str.contains(r"^0\d\d+$").any() and not self.options.dates  # as in 00417
        found = self._as_dates(words, counts) or (
            None if padded else self._as_numbers(words, counts)
        )
        if found:
            return found
        mostly_distinct = 2 * len(words) > counts.sum() and (named_id or len(words) >= 20)
        if mostly_distinct and words.str.contains(numbers.AMOUNT).mean() > 0.9:  # type: ignore[operator]
            raise DataError(
                f"Column {self.name!r} looks like amounts, such as {words[0]!r}, but cannot be "
                f"read as numbers. Mend it, or pass drop={self.name!r} or categories={self.name!r}."
            )
        return Reading("id" if mostly_distinct else "category")

    def with_decimal_mark(self, whole: Reading) -> Reading:
        """The reading of a column of whole numbers, once these cells may have shown a mark."""
        marked = self.measured.filter(self.measured.str.contains(r"\d[.,]\d"))
        found = self._as_numbers(marked, np.ones(len(marked), int)) if len(marked) else None
        return replace(found, unit=whole.unit) if found else whole

    def _counts_days(self) -> bool:
        """Whether these are a spreadsheet's dates, from 1970 to 2100, that lost their format."""
        dated = self.series.dtype.is_numeric() and _DATE_NAME.search(self.name)
        return bool(dated and self.series.is_between(_EPOCH_DAY, 73050).all())

    def _as_numbers(self, words: pl.Series, counts: Values) -> Reading | None:
        unit, marks = numbers.common_unit(words), list(self.options.decimal or ".,")
        mark, doubt = _best({m: numbers.parse(words, m, unit) for m in marks}, words, counts)
        if mark is None:
            return None
        return Reading("number", mark, unit, doubt)

    def _as_dates(self, words: pl.Series, counts: Values) -> Reading | None:
        fits = {
            style: dates.parse(words, style) for style in dates.styles(words, self.options.dates)
        }
        style, doubt = _best(fits, words, counts)
        if style is not None and doubt is not None:
            other = style.replace("%d", "%_").replace("%m", "%d").replace("%_", "%m")
            raise DataError(
                f"Column {self.name!r} has dates such as {doubt!r}, where either the day or the "
                f"month may come first. Pass dates={style!r} or dates={other!r}."
            )
        if style is not None and not self.options.dates:
            self._refuse_if_year_may_lead(words, style, fits[style])
        return None if style is None else Reading("time" if style == dates.TIME else "date", style)

    def _refuse_if_year_may_lead(self, words: pl.Series, style: str, times: pl.Series) -> None:
        """Most dates such as 26/03/01 fit either way; a logger's lie closer with the year first."""
        if not (match := re.fullmatch(r"%[dm](.)%[dm].%y", style)):
            return
        rival = dates.parse(words, other := match[1].join(["%y", "%m", "%d"]))
        spans = [np.ptp(each.drop_nulls().to_numpy()) for each in (rival, times) if each.count()]
        if rival.count() >= times.count() and spans[0] < spans[1]:
            raise DataError(
                f"Column {self.name!r} has dates such as {words[0]!r}, where the year may come "
                f"first or last. Pass dates={other!r} or dates={style!r}."
            )

    def values(self, reading: Reading) -> tuple[Values, NDArray[np.bool_] | None]:
        """The column as its kind, and which cells, if any, do not fit that."""
        if not self.is_text:
            values = self._typed()
            if reading.kind in WORDS:
                # Whole numbers as they are, since long IDs lose digits as floats.
                cells = self.series.to_list() if self.series.dtype.is_integer() else values.tolist()
                named = np.array([to_word(cell) for cell in cells], object)
                return np.where(gaps(values), np.array(None), named), None
            if reading.kind == "date" and values.dtype.kind == "f":
                return np.round((values - _EPOCH_DAY) * 86400).astype("M8[s]").astype(
                    "M8[us]"
                ), None
            return values, None
        if reading.kind in WORDS:
            return np.array(self.words.to_list(), object)[self.codes], None
        words = self.measured
        if reading.kind == "number":
            parsed = numbers.parse(words, reading.style or ".", reading.unit)
        elif reading.kind == "flag":
            parsed = words.str.to_lowercase().replace_strict(_FLAGS, default=None)
        else:
            parsed = dates.parse(words, reading.style or "%Y-%m-%d")
        strays = (parsed.is_null() & words.is_not_null()).to_numpy()
        values = self._blanked(parsed.to_numpy())[self.codes]
        return values, strays[self.codes] if strays.any() else None

    def _typed(self) -> Values:
        series = self.series
        if series.dtype == pl.Duration:
            series = series.dt.total_microseconds() / 1e6
        elif series.dtype == pl.Time:
            series = series.cast(pl.Int64) // 1000
        if self.series.dtype in (pl.Date, pl.Datetime, pl.Time):
            return series.cast(pl.Datetime("us")).to_numpy()
        return self._blanked(series.cast(pl.Float64).to_numpy())

    def _blanked(self, values: Values) -> Values:
        markers = [n for marker in self.options.missing if (n := to_number(marker)) is not None]
        if not markers or values.dtype.kind != "f":
            return values
        return np.where(np.isin(values, markers), np.nan, values)


def _as_text(series: pl.Series) -> pl.Series:
    if series.dtype != pl.Binary:
        return series.cast(pl.String)
    # Bytes may be text, or something else such as a UUID, whose values must stay apart.
    cells = series.to_list()
    return pl.Series([_spelled(cell) if cell else None for cell in cells], dtype=pl.String)


def _spelled(cell: bytes) -> str:
    text = cell.decode(errors="surrogateescape")
    return text if text.isprintable() else cell.hex()


def _best(
    fits: Mapping[str, pl.Series], words: pl.Series, counts: Values
) -> tuple[str | None, str | None]:
    """The style that reads most cells, if it reads enough, and a word that its equal disputes.

    Where styles tie and agree, there was nothing to choose between, and the answer is "".
    """
    read = {style: int(counts[fit.is_not_null().to_numpy()].sum()) for style, fit in fits.items()}
    most, total = max(read.values(), default=0), int(counts.sum())
    if 2 * most < total:
        return None, None
    best, *equals = (style for style in fits if read[style] == most)
    if fits[best].null_count() > 10 and most < 0.95 * total:
        return None, None  # codes, of which some happen to be all digits
    for other in equals:
        if other != dates.TIME and (differ := fits[best].ne_missing(fits[other])).any():
            return best, str(words.filter(differ)[0])
    return ("" if equals == [","] else best), None


def settle_decimals(readings: dict[str, Reading], default: str | None) -> None:
    """Let the columns whose decimal mark is plain decide for those where it is not."""
    plain = {r.style for r in readings.values() if r.kind == "number" and r.style and not r.doubt}
    for name, reading in readings.items():
        if reading.kind != "number" or (reading.style and not reading.doubt):
            continue
        mark = min(plain) if len(plain) == 1 else None
        if mark is None and reading.doubt and ("," in reading.doubt or default is None):
            raise DataError(
                f"Column {name!r} has numbers such as {reading.doubt!r}, where the mark may set "
                "off either decimals or thousands. Pass decimal='.' or decimal=','."
            )
        readings[name] = replace(reading, style=mark or ("." if reading.doubt else ""), doubt=None)
