"""Checks on arguments take what is reasonable, and name what is not."""

import numpy as np
import pytest

from trompe import arguments
from trompe.errors import TrompeError


@pytest.mark.parametrize(("value", "count"), [([], 0), ((1, 2, 3), 1), (np.ones((5, 3), np.int8), 5)])
def test_rows_take_none_one_or_many(value, count):
    rows = arguments.rows("points", value, 3)
    assert (rows.shape, rows.dtype) == ((count, 3), np.float64)


def test_a_choice_is_found_in_any_letter_case():
    assert arguments.one_of("quality", "FAST", ["high", "fast"]) == "fast"


@pytest.mark.parametrize(
    ("check", "given", "message"),
    [
        (arguments.finite_array, [[[1, 2], [3, 4], [5, np.inf]]], r"be finite; item 2 is \[5.0, inf\]"),
        (arguments.finite_array, [None], "be a finite number, not None"),
        (arguments.finite_array, ["tall"], "be numbers"),
        (arguments.finite_array, [[[1, 2], [3]]], "be numbers in a regular array"),
        (arguments.finite_array, [10**400], "be"),
        (arguments.rows, [np.ones((3, 4)), 3], r"have shape \(n, 3\), not \(3, 4\)"),
        (arguments.vector, [5], "be 3 numbers"),
        (arguments.number, [[1]], "be one number"),
        (arguments.number, [-1, 0], "be at least 0, not -1"),
        (arguments.number, [2, 0, 1], "be from 0 to 1, not 2"),
        (arguments.positive, [0], "be more than 0"),
        (arguments.whole_number, [2.5], "be a whole number, not 2.5"),
        (
            arguments.whole_number,
            [2**32, 0, 2**32 - 1],
            "be from 0 to 4,?294,?967,?295, not 4,?294,?967,?296",
        ),
        (arguments.one_of, ["c", ["a", "b"]], "be one of a, b, not 'c'"),
    ],
)
def test_an_error_names_the_argument_and_the_rule(check, given, message):
    with pytest.raises(TrompeError, match=f"^thing must {message}"):
        check("thing", *given)
