"""Choosing one of the arms: a softmax of ζₐ rᵢ pᵢ."""

from ghbf.models.responses.base import INVERSE_TEMPERATURE, Response
from ghbf.models.responses.bet import expected_rewards

RESPONSE = Response((INVERSE_TEMPERATURE,), expected_rewards, chooses_arm=True)
