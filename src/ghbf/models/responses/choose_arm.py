"""Choosing one of the arms: a softmax of ζₐ rᵢ pᵢ."""

from ghbf.models.response import INVERSE_TEMPERATURE, Response
from ghbf.models.responses.bet import expected_rewards

RESPONSE = Response(parameters=[INVERSE_TEMPERATURE], utilities=expected_rewards, chooses_arm=True)
