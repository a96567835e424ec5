"""Attributes that are checked whenever they are set."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from trompe.arguments import instance_of
from trompe.errors import TrompeError
from trompe.models.model import Model

T = TypeVar("T")


class Setting(Generic[T]):
    """Stores `check(name, value)`, then tells the owner, if it has a `_changed` method."""

    def __init__(self, check: Callable[[str, Any], T]) -> None:
        self._check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    # With no `__get__`, Python reads the instance's dictionary itself, which is several times quicker.
    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type | None = None) -> T: ...

    def __set__(self, instance: object, value: Any) -> None:
        instance.__dict__[self._name] = self._check(self._name, value)
        if changed := getattr(instance, "_changed", None):
            changed()


def optional(check: Callable[[str, Any], T]) -> Setting[T | None]:
    """A setting that may also be None."""
    return Setting(lambda name, value: None if value is None else check(name, value))


def optional_model(name: str, value: Any) -> Model | None:
    if value is not None and not instance_of(name, value, Model).triangle_count:
        raise TrompeError(f"{name} has no triangles; give None, or a model that has some")
    model: Model | None = value
    return model


def switch(name: str, value: Any) -> bool:
    return bool(value)
