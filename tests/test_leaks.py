"""What is removed from a scene leaves the GPU."""

from itertools import islice

from benchmarks.leaks import churn, gpu_holdings


def test_adding_and_removing_leaves_nothing_behind():
    frames, most = churn(), []
    for _ in range(3):
        most.append(max(gpu_holdings()[0] for _ in islice(frames, 0, 36, 6)))
    # Each round replaces 36 objects, so one leaked buffer of any kind would add at least 6 a round.
    assert most[2] < most[1] + 6
