"""The baseline that never learns: it always predicts even chances, and so chooses by the rewards alone."""

from dataclasses import replace

from ghbf.models.learner import Learner
from ghbf.models.learners import rw


def _still(learner: Learner) -> Learner:
    return replace(learner, title="No learning", parameters=[], update=lambda values, belief, trial: belief)


LEARNER = replace(_still(rw.BINARY), forms={kind: _still(form) for kind, form in rw.LEARNER.forms.items()})
