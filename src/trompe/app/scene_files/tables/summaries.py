"""Telling a row that sums up others from an item.

A word is not enough, as Max may be a surveyor and "average" a tree's health. The numbers must agree with it.
"""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints

SUM, MIDDLE, LEAST, GREATEST = range(4)

_WORDS = {
    SUM: "total, totals, grand total, subtotal, sum, count, summe, gesamt, ergebnis, gesamtergebnis, somme, "
    "total général, suma, soma, totale, totaal, summa, yhteensä, razem, celkem, итого, всего, "
    "계, 합계, 합 계, 총계, 소계, 총합계, 요약, 合計, 合计, 総計, 总计, 集計",
    MIDDLE: "mean, average, avg, median, mittelwert, moyenne, promedio, media, média, gemiddelde, medel, "
    "keskiarvo, průměr, średnia, среднее, 평균, 平均",
    LEAST: "min, minimum, минимум, 최소, 最小",
    GREATEST: "max, maximum, максимум, 최대, 最大",
}
# What spreadsheets and people call such a row, and its kind.
SUMMARY_WORDS = {
    word + end: kind
    for kind, words in _WORDS.items()
    for word in words.split(", ")
    for end in ("", ":", " :")
}

# The kind of each statistic of `_statistics`: sum, count, mean, median, least and greatest.
_KINDS = np.array([SUM, SUM, MIDDLE, MIDDLE, LEAST, GREATEST])

# So many rows at the top or the bottom may sum up the whole table.
_MOST_AT_AN_END = 8


def summary_rows(values: Floats, kinds: Ints) -> Bools:
    """values: (n, k), NaN where empty. kinds: (n,), that of the word that starts each row, or -1."""
    found, named = np.zeros(len(values), bool), kinds >= 0
    # A subtotal follows its own rows.
    plain_above = np.cumsum(~named)
    if len(rows := np.flatnonzero(named & (plain_above > 0))):
        ends, blocks = np.unique(plain_above[rows], return_inverse=True)
        statistics = _statistics(values[~named][: ends[-1]], np.r_[0, ends[:-1]])
        found[rows] = _agrees(values[rows], kinds[rows], statistics[:, blocks])
    for order in (slice(None), slice(None, None, -1)):
        _mark_at_the_end(values[order], kinds[order], found[order])
    # A last row that adds up the others is no item, whatever it is called.
    if len(values) > 1 and not found[-1] and _stands_out(values[-1], above := values[:-1][~found[:-1]]):
        found[-1] = _agrees(values[-1:], np.array([SUM]), np.nansum(above, axis=0)[None, None])[0]
    return found


def _mark_at_the_end(values: Floats, kinds: Ints, found: Bools) -> None:
    for row in range(max(len(values) - _MOST_AT_AN_END, 1), len(values)):
        if (kinds[row:] >= 0).all() and not found[row] and len(above := values[:row][~found[:row]]):
            agrees = _agrees(values[[row]], kinds[[row]], _statistics(above, np.array([0])))[0]
            # A total that was typed in may be out of date.
            found[row] = agrees or (kinds[row] == SUM and _stands_out(values[row], above))


def _statistics(values: Floats, starts: Ints) -> Floats:
    """(6, blocks, k), for the blocks of rows that begin at `starts`."""
    blocks = np.searchsorted(starts, np.arange(len(values)), "right")
    ordered = np.column_stack([column[np.lexsort((column, blocks))] for column in values.T])
    sums, counts = np.add.reduceat(np.nan_to_num(values), starts), np.add.reduceat(~np.isnan(values), starts)
    last = np.maximum(counts - 1, 0)
    least, low, high, greatest = (
        np.take_along_axis(ordered, starts[:, None] + place, axis=0)
        for place in (0 * last, last // 2, counts // 2, last)
    )
    return np.stack([sums, counts, sums / (last + 1), (low + high) / 2, least, greatest])


def _agrees(rows: Floats, kinds: Ints, statistics: Floats) -> Bools:
    """Whether each row is one statistic throughout. A row that is called a total may be any."""
    own_kinds = _KINDS[: len(statistics), None]
    # A spreadsheet rounds what it shows, and adds up what it does not.
    rounding = np.where(rows == np.rint(rows), 0.51, 0.051)
    slack = rounding + 1e-3 * np.abs(rows) * (own_kinds == SUM)[..., None]
    agrees = ~(np.abs(rows - statistics) > slack).any(axis=2)
    return np.asarray((agrees & ((own_kinds == kinds) | (kinds == SUM))).any(axis=0))


def _stands_out(row: Floats, others: Floats) -> bool:
    """More is needed than that it adds up: the far corner of a square is the sum of the other three."""
    return bool((np.abs(row) > 2.5 * np.fmax.reduce(np.abs(others), axis=0, initial=0.1)).any())
