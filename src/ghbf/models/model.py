"""A model is a learner joined to a response."""

from dataclasses import dataclass

from ghbf.models.effects import Coefficient, Effects
from ghbf.models.learner import Learner, Source
from ghbf.models.parameters import Parameter, declared
from ghbf.models.response import Response
from ghbf.task.options import Options


@dataclass(frozen=True)
class Model:
    """With `fits_outcomes`, the likelihood is that of the outcomes, and a response is optional."""

    learner: Learner
    response: Response | None
    options: Options
    fits_outcomes: bool = False
    effects: Effects = Effects()  # noqa: RUF009
    """Those on parameters that it lacks are ignored."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        own = declared(self.learner.parameters, self.options.arms)
        own += declared(self.response.parameters, self.options.count) if self.response else ()
        names = [getattr(parameter, "name", None) for parameter in own]
        return own + tuple(Coefficient(term.label) for term in self.effects.terms if term.parameter in names)

    @property
    def key(self) -> dict[str, str]:
        """The two columns that name it in a table. `response` is what the likelihood is of."""
        response = self.response.name if self.response and not self.fits_outcomes else "outcomes"
        return {"model": self.learner.name, "response": response}

    @property
    def name(self) -> str:
        return "/".join(self.key.values())

    @property
    def sources(self) -> list[Source]:
        """The code of those parts that are a user's own."""
        return [part.source for part in (self.learner, self.response) if part and part.source]
