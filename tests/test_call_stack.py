"""Deep calls cost no page of memory each."""

import resource

from ghbf.base.call_stack import call_with_room

ROUNDS = 200


def descend(depth):
    """500 of these calls fill more than two of CPython's chunks."""
    return descend(depth - 1) if depth else None


def page_faults_of_descents():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(ROUNDS):
        descend(500)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


def test_repeated_deep_calls_reuse_their_memory():
    assert call_with_room(page_faults_of_descents) < ROUNDS
