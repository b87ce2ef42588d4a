"""Checking that the transitions of a two-step task are those that its models assume.

In that task a first choice leads to one of two states, where a second choice is made. Choice a should lead to
state a with the probability `common_transition`. If the states are numbered the other way round, as
counterbalancing often leaves them, planning looks like its opposite. A spec is a model with its prior.
"""

from collections.abc import Sequence
from dataclasses import replace

from ghbf.base.spelling import option
from ghbf.errors import some_of
from ghbf.inference.model_spec import ModelSpec
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.task.trials import CHOICE, STATE

COMMON_TRANSITION = "common_transition"
FALSE_ALARM_RATE = 0.001
"""For the test of the whole study, and again for those of all its subjects together."""


def with_checked_transitions(observed: ObservedTrials, specs: Sequence[ModelSpec]) -> ObservedTrials:
    """The trials, with a warning if their transitions contradict a fixed `common_transition`."""
    assumed = {
        float(block.fixed[0])
        for spec in specs
        for block in spec.prior.layout.blocks
        if block.name == COMMON_TRANSITION and block.places == (None,) and STATE in spec.model.observes
    }
    warnings = [warning for chance in sorted(assumed) for warning in _contradictions(observed, chance)]
    return replace(observed, warnings=[*observed.warnings, *warnings]) if warnings else observed


def _contradictions(observed: ObservedTrials, chance: float) -> list[str]:
    from scipy.stats import binomtest  # It is slow to import, and only a two-step task needs it.

    table = observed.table.dropna(subset=[CHOICE, STATE])
    if table.empty:
        return []
    is_common = table[CHOICE] == table[STATE]
    counts = is_common.groupby(table["subject"], sort=False).agg(["sum", "size"])
    is_off = [
        binomtest(*count, chance).pvalue < FALSE_ALARM_RATE / len(counts) for count in counts.to_numpy()
    ]
    if any(is_off):
        whose = some_of(list(counts.index[is_off]))
        counts = counts[is_off]
    elif binomtest(is_common.sum(), len(is_common), chance).pvalue < FALSE_ALARM_RATE:
        whose = "all subjects together"
    else:
        return []
    share = counts["sum"].sum() / counts["size"].sum()
    return [
        f"Choice 1 led to state 1, or 2 to 2, on {share:.0%} of the trials of {whose}, but "
        f"{COMMON_TRANSITION} is {chance:.3g}. For each subject, state 1 must be the state that choice 1 "
        f"usually leads to. If it is, fix {COMMON_TRANSITION} at your task's value with {option('priors')}."
    ]
