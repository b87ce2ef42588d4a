"""The baseline that never learns: it keeps its first prediction, and so chooses by the rewards alone."""

from ghbf.models.learners._delta import delta_rule

LEARNER = delta_rule("No learning", [], lambda values, trial, errors: 0.0, categories=True)
