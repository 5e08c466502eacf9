"""Numbers as people write them: 1,234.5 and 1.234,5, −3 and (3), $5 and 12 kg."""

import polars as pl

# Three capitals lead codes such as INV 1001 too, so they count only before an amount with cents.
_UNIT = (
    r"^[-+−(]?(?:(\p{Lu}{0,2}\p{Sc})|(\p{Lu}{3}) [-−]?[\d.,'’ ]+[.,]\d\d\)?$)"
    r"|\d\s?([%‰°\p{Sc}\p{L}][^\d)]{0,9})\)?$"
)
AMOUNT = r"^\D{0,5}\d{1,3}([.,'’ ]?\d{3})*[.,]\d\d\D{0,5}$"
"""What is surely meant as money, whether or not it can be read."""


def common_unit(words: pl.Series) -> str:
    """The one currency or unit that most of the words carry, if there is one."""
    groups = words.str.extract_groups(_UNIT).struct.unnest()
    units = groups.select(pl.coalesce(pl.all())).to_series().drop_nulls()
    # A rare other one is a stray. More, as in 3rd, 4th and 5th, make these names.
    usual = [unit for unit in units.mode() if (units == unit).sum() >= 0.9 * len(units)]
    return str(usual[0]) if usual and 2 * len(units) > len(words) else ""


def parse(words: pl.Series, decimal: str, unit: str = "") -> pl.Series:
    """The words as numbers with this decimal mark; null where one is not."""
    if decimal == "." and not (quick := words.cast(pl.Float64, strict=False)).has_nulls():
        return quick
    group = r"[, '’]" if decimal == "." else r"[. '’]"
    word = pl.first().str.replace(unit, "", literal=True) if unit else pl.first()
    word = word.str.normalize("NFKC").str.strip_chars().str.replace("−", "-")
    word = word.str.replace(r"^\( *(.*?) *\)$|^(.*\d) *-$|^- +(.*)$", "-$1$2$3")
    word = word.str.replace(r"^\+ +(.*)$|^(.*[.,]\d\d)\+$", "$1$2")
    grouped = word.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d*)?$")
    word = pl.when(grouped).then(word.str.replace_all(group, "")).otherwise(word)
    if decimal == ",":
        word = pl.when(~word.str.contains(".", literal=True)).then(word.str.replace(",", "."))
    return words.to_frame().select(word.cast(pl.Float64, strict=False)).to_series()
