"""What any response can take on, as in 'bet+lapse+bias'."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp

from ghbf.errors import InputError
from ghbf.models.contract import utilities_of
from ghbf.models.parameters import Parameter, Values, declared
from ghbf.models.response import Prospects, Response

ADD_ONS = ("lapse", "bias")


def with_add_ons(response: Response, names: Sequence[str]) -> Response:
    """A bias is added to the utility of each option but the first. A lapse is a share of random choices."""
    name = "+".join([response.name, *names])
    if not set(names) <= set(ADD_ONS) or len(set(names)) < len(names):
        raise InputError(f"The response '{name}' may end in +lapse, +bias or both, and nothing else.")

    def parameters(options: int) -> tuple[Parameter, ...]:
        biased = None if options == 2 else tuple(str(arm) for arm in range(2, options + 1))
        extras = Parameter("lapse", "logit", -3.0, 1.0), Parameter("bias", entries=biased)
        return declared(response.parameters, options) + tuple(
            extra for extra in extras if extra.name in names
        )

    def utilities(values: Values, prospects: Prospects) -> jax.Array:
        result = utilities_of(response, values, prospects)
        if "bias" in names:
            result += jnp.append(0.0, values["bias"])
        if "lapse" in names:
            lapse = values["lapse"]
            result = jnp.logaddexp(
                jnp.log1p(-lapse) + jax.nn.log_softmax(result), jnp.log(lapse / len(result))
            )
        return result

    return replace(response, parameters=parameters, utilities=utilities, name=name, base=response)
