"""A setting of a method: what `--set NAME=VALUE` and the expert form may change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from device.messages import Message, listed

Value = int | float | str | None
Settings = dict[str, Value]


@dataclass(frozen=True)
class Setting:
    """Its name is that of the estimators' parameter, and its default is theirs."""

    name: str
    allowed: list[str] | tuple[int, int] | tuple[float, float]
    """The choices, or the least and the greatest number."""
    optional: bool = False
    grid: Sequence[Value] = ()
    """What a search draws from."""
    applies: Callable[[Settings], bool] = lambda used: True
    """Whether it has an effect beside the other settings."""

    @property
    def type(self) -> type:
        return type(self.allowed[0])

    @property
    def meaning(self) -> str:
        return Message(f"methods.setting.{self.name}")

    def describe_allowed(self) -> str:
        low, high = self.allowed[0], self.allowed[-1]
        values = Message(
            f"methods.allowed.{self.type.__name__}",
            low=low,
            high=high,
            choices=listed(map(str, self.allowed)),
        )
        return Message("methods.allowed_or_none", allowed=values) if self.optional else values
