"""Groups of options that several commands take. Typer has no such thing."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class Group:
    """In `Annotated[T, Group(make)]`, it stands for the options of `make`, which turns them into a T."""

    make: Callable[..., Any]


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """`command` as Typer needs it, with each group's options in the group's place."""
    parameters, factories = list[inspect.Parameter](), {}
    for parameter in inspect.signature(command).parameters.values():
        group = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(group, Group):
            factories[parameter.name] = with_groups(group.make)
            parameters += inspect.signature(factories[parameter.name]).parameters.values()
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @wraps(command, updated=())
    def expanded(**arguments: Any) -> Any:
        for name, make in factories.items():
            arguments[name] = make(
                **{option: arguments.pop(option) for option in inspect.signature(make).parameters}
            )
        return command(**arguments)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
