"""The strategies' choices, compiled. A `draw` is uniform in 0..1, and -1 stands for no genome."""

import math

from hotlap.compiled.kernel import kernel
from hotlap.compiled.records import Array


@kernel
def any_untried(evaluations: Array, pending: Array, draw: float) -> int:
    count = 0
    for row in range(len(pending)):
        count += evaluations[row] + pending[row] == 0
    left = int(draw * count)
    for row in range(len(pending)):
        left -= evaluations[row] + pending[row] == 0
        if left < 0:
            return row
    return -1


@kernel
def least_count(evaluations: Array) -> int:
    least = evaluations[0]
    for count in evaluations:
        least = min(least, count)
    return least


@kernel
def by_softmax(mean: Array, best: int, temperature: float, draw: float) -> int:
    total = 0.0
    for score in mean:
        total += math.exp((score - mean[best]) / temperature)
    mark = draw * total
    for row in range(len(mean)):
        mark -= math.exp((mean[row] - mean[best]) / temperature)
        if mark < 0:
            return row
    return best


@kernel
def by_upper_bound(mean: Array, evaluations: Array, deviation: Array, z: float) -> int:
    chosen, highest = 0, -math.inf
    for row in range(len(mean)):
        bound = mean[row] + z * deviation[row] / math.sqrt(max(evaluations[row], 1))
        if bound > highest:
            chosen, highest = row, bound
    return chosen
