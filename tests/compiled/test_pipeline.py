import gc

import numba
import numpy as np
import pytest

from hotlap.compiled.kernel import inline, kernel, subroutine


@inline
def _checked(x, limit=10):
    if x > limit:
        raise ValueError("too large")
    return x**2


@subroutine
def _total(values):
    total = 0
    for value in values:
        total += _checked(value) + _checked(limit=100, x=1)
    return total


@kernel
def _outer(values):
    return _total(values)


def test_inner_functions_take_defaults_and_keywords_and_pass_errors_up():
    assert _outer(np.array([2, 3])) == _total([2, 3]) == 15
    with pytest.raises(ValueError, match="too large"):
        _outer(np.array([2, 11]))


def test_other_users_of_numba_keep_its_whole_compiler():
    _outer(np.array([1]))
    theirs = numba.njit(lambda count: (np.arange(count) * 2 + 1).sum() + _checked(count))
    assert theirs(3) == 18
    assert gc.isenabled()
