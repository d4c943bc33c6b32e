"""Named plug-ins that can be listed without importing their code, and their parameters."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_origin

from cadgui.errors import InputError


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    annotation: Any

    @property
    def choices(self) -> tuple[Any, ...]:
        """The values for a menu; empty where the value is typed."""
        if self.annotation is bool:
            return True, False
        return get_args(self.annotation) if get_origin(self.annotation) is Literal else ()

    @cached_property
    def adapter(self) -> Any:
        from pydantic import TypeAdapter  # Too slow to import for `--help`.

        return TypeAdapter(Any if self.annotation is inspect.Parameter.empty else self.annotation)


@dataclass(frozen=True)
class Entry:
    summary: str
    target: str
    """The object's address, as `package.module:name`."""
    tags: tuple[str, ...] = ()
    """What callers must know without importing the target. Each registry defines its own."""
    revision: int = 0
    """Raised when the method's results change, so that a study never mixes old and new folds."""

    def load(self) -> Any:
        return resolve_name(self.target)

    def parameters(self) -> dict[str, Parameter]:
        """What a user may set: the target's keyword-only arguments. This imports the target."""
        return _keyword_parameters(self.load())


class Registry(dict[str, Entry]):
    """Entries by name. An unknown name is the user's mistake, and is answered with the choices."""

    def __init__(self, kind: str, entries: dict[str, Entry]) -> None:
        super().__init__(entries)
        self.kind = kind

    def __missing__(self, name: str) -> Entry:
        raise InputError(f"There is no {self.kind} called {name!r}. Choose from {', '.join(self)}.")

    def check(self, name: str, given: Mapping[str, Any], strict: bool = False) -> dict[str, Any]:
        """Return `given` in the annotated types, or raise an InputError that names the mistake.

        `strict` refuses values that would need converting, such as "8" for 8.
        """
        entry, checked = self[name], {}
        known = entry.parameters() if given else {}
        for key, value in given.items():
            if key not in known:
                choices = f"Choose from {', '.join(known)}." if known else "It has none."
                raise InputError(f"The {self.kind} {name} has no parameter {key!r}. {choices}")
            try:
                checked[key] = known[key].adapter.validate_python(value, strict=strict or None)
            except ValueError as error:
                problems = error.errors()  # type: ignore[attr-defined]
                wanted = ", or ".join(p["msg"].removeprefix("Input should be ") for p in problems)
                raise InputError(
                    f"The {self.kind} {name} cannot take {key} = {value!r}. It should be {wanted}."
                ) from None
        return checked

    def bind(self, name: str, given: Mapping[str, Any]) -> partial[Any]:
        """Return the entry's target with its checked parameters filled in."""
        return partial(self[name].load(), **self.check(name, given))


@cache
def _keyword_parameters(target: Any) -> dict[str, Parameter]:
    arguments = inspect.signature(target, eval_str=True).parameters.values()
    keywords = (a for a in arguments if a.kind is a.KEYWORD_ONLY)
    return {a.name: Parameter(a.name, a.default, a.annotation) for a in keywords}
