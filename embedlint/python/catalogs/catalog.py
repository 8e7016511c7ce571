"""How a library's functions, methods and decorators are described to the interpreter.

A model gives the result of a call, or None to leave the call unknown. A function is named in full, or with `*` for the
modules in between: `torch.*.load` is any `load` in the package `torch`, and `*.DEFINE_integer` is one in any package.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Generic, TypeVar

from embedlint.python.values import Arguments, Site, Term

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

FunctionModel = Callable[["Interpreter", Arguments, Site], Term | None]
# For a method or attribute of something that is not the project's own. It is given the receiver.
MethodModel = Callable[["Interpreter", Term, Arguments, Site], Term | None]
# It is given the function or class, and the decorator's own arguments.
DecoratorModel = Callable[["Interpreter", Term, Arguments, Site], None]
M = TypeVar("M")


class Models(Generic[M]):
    """Models by name. Call it with names to get a decorator that adds one."""

    def __init__(self) -> None:
        self.by_name: dict[str, list[M]] = {}
        self.matching = lru_cache(maxsize=4096)(lambda dotted: list(self._matching(dotted)))

    def __call__(self, *names: str) -> Callable[[M], M]:
        def add(model: M) -> M:
            for name in names:
                self.by_name.setdefault(name, []).append(model)
            return model

        return add

    def named(self, name: str) -> Iterable[M]:
        return self.by_name.get(name, ())

    def _matching(self, dotted: str) -> Iterator[M]:
        package, *rest = dotted.split(".")
        for ending in (".".join(rest[-2:]), *rest[-1:]) if rest[1:] else rest:
            yield from self.by_name.get(f"{package}.*.{ending}", ())
            yield from self.by_name.get(f"*.{ending}", ())
        yield from self.by_name.get(dotted, ())


class Catalog:
    """The models of one or more libraries, by the kind of thing that they model."""

    def __init__(self, parts: Iterable[Catalog] = ()) -> None:
        self.function = Models[FunctionModel]()
        self.constant = Models[FunctionModel]()  # a library's attribute that has a value, such as absl's FLAGS
        self.method = Models[MethodModel]()
        self.attribute = Models[MethodModel]()
        self.package = Models[MethodModel]()  # for any other call into a package; it is given the callee
        self.decorator = Models[DecoratorModel]()
        for part in parts:
            for kind, models in vars(part).items():
                for name, listed in models.by_name.items():
                    getattr(self, kind).by_name.setdefault(name, []).extend(listed)


def first_result(results: Iterable[Term | None]) -> Term | None:
    return next(filter(None, results), None)
