"""Arguments that the tools, the commands and the library all take from one table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Option(NamedTuple):
    """`kind` is text, list, paths, number or guard. `flags` are for the command line."""

    label: str
    about: str
    kind: str = "text"
    example: str = ""
    choices: Sequence[str] = ()
    flags: Sequence[str] = ()


def spelt_out(
    options: Mapping[str, Option], describe: Callable[[str, Option], tuple[Any, Any]]
) -> Callable[[_Function], _Function]:
    """Shows a function's `**keywords` as one for each option, to whatever inspects it.

    `describe` gives an option's annotation and default.
    """
    import inspect  # No hook needs it, and it is slow to import.

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        for name, option in options.items():
            annotation, default = describe(name, option)
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        return function

    return decorate


def refuse_others(given: Mapping[str, object], options: Mapping[str, Option]) -> None:
    for name in given.keys() - options.keys():
        raise TypeError(f"got an unexpected keyword argument {name!r}")
