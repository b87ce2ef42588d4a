"""M2: Rescorla–Wagner (44), with one learning rate."""

from ghbf.models.learners._delta import delta_rule, learning_rate

LEARNER = delta_rule(
    "Rescorla–Wagner",
    [learning_rate("learning_rate")],
    lambda values, trial, errors: values["learning_rate"],
    categories=True,
)
