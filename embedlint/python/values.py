"""What the interpreter knows of a value: a constant, a symbolic size, an object that it follows, or only its origin."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from embedlint.core.sizes import Size
from embedlint.core.source import Span

if TYPE_CHECKING:
    from embedlint.python.catalogs.constructors import Constructor
    from embedlint.python.frames import Frame, Naming, Place
    from embedlint.python.interpreter import Interpreter
    from embedlint.python.modules import Module

CONSTANTS = (int, float, str, type(None))
_LONGEST_TRAIL = 64
# Orders the making of objects and the starts of branches. Only comparisons of its numbers matter.
tick = count(1).__next__


class Site(NamedTuple):
    """A place in Python code. Its span is worked out only if it is shown."""

    module: Module
    node: Any  # an ast node that has a position

    @property
    def span(self) -> Span:
        return self.module.span(self.node)

    @property
    def text(self) -> str:
        return self.module.text_of(self.node)

    @property
    def line(self) -> str:
        """For a message, such as "line 12 of train.py"."""
        return self.module.describe_line(self.node)


Where: TypeAlias = Site | Span  # a Span is a node of a config file


class Term(NamedTuple):
    """A value with its provenance."""

    value: Any  # a constant, a Size, or one of the classes below
    where: Where | None = None  # where it is written
    assumed: str | None = None  # completes "This assumes that ..."
    trail: tuple[Site, ...] = ()  # for a number, the names that it was read through
    computed: bool = False  # a new number written at `where` would be wrong

    @property
    def known(self) -> bool:
        return not isinstance(self.value, (Opaque, Size))

    def assuming(self, clause: str | None) -> Term:
        return Term(self.value, self.where, clause, self.trail, self.computed) if clause and not self.assumed else self

    def through(self, site: Site) -> Term:
        """The same number, noting that it was read through the name at `site`."""
        if type(self.value) is not int:
            if self.where is None and isinstance(self.value, Opaque):
                self.value.site = self.value.site or site
            elif type(self.value) is Items and self.value.is_lazy:
                return self.assuming(f"`{site.text}` still yields what it did when it was made")
            return self
        if len(self.trail) == _LONGEST_TRAIL:
            return self._replace(computed=True)
        return Term(self.value, self.where, self.assumed, (*self.trail, site), self.computed)

    def part(self, part: Term) -> Term:
        """An item or attribute of this one, which is no more certain than the whole."""
        return part.assuming(self.assumed or self.value.doubt)


NONE = Term(None)


def doubt_in(terms: Iterable[Term]) -> str | None:
    """The first assumption that any of the terms rests on."""
    for term in terms:
        if term.assumed:
            return term.assumed
        if isinstance(term.value, (Items, Entries)) and (clause := term.value.doubt or term.value.count_doubt):
            return clause
    return None


def worked_out(value: object, site: Site, *operands: Term) -> Term:
    """The result of an expression. A fix may replace the expression only if it is made of literals alone."""
    named = any(each.trail or each.computed or not isinstance(each.value, CONSTANTS) for each in operands)
    return Term(value, site, doubt_in(operands), computed=named)


class Arguments(NamedTuple):
    """The arguments of a call."""

    positional: list[Term]
    keywords: dict[str, Term]
    more_positional: bool = False  # a `*` passes further ones that are not known
    more_keywords: Term | None = None  # the same for `**`: the unknown mapping that they come from

    @classmethod
    def of(cls, *positional: Term, **keywords: Term) -> Arguments:
        return cls(list(positional), keywords)

    @property
    def open(self) -> bool:
        """Whether the call may pass further arguments that are not known."""
        return self.more_positional or self.more_keywords is not None

    @property
    def terms(self) -> list[Term]:
        return [*self.positional, *self.keywords.values()]

    def get(self, position: int, *keywords: str) -> Term | None:
        if -len(self.positional) <= position < len(self.positional):
            return self.positional[position]
        return next((self.keywords[keyword] for keyword in keywords if keyword in self.keywords), None)

    def only_positional(self, *allowed: str) -> list[Term]:
        """The positional arguments, or none if anything but those and the allowed keywords was passed."""
        return [] if self.open or self.keywords.keys() - set(allowed) else self.positional

    def after(self, *first: Term) -> Arguments:
        return self._replace(positional=[*first, *self.positional])


NO_ARGUMENTS = Arguments([], {})


@dataclass(eq=False, repr=False, slots=True)
class Object:
    """Something with an identity, which code can change."""

    born: int = field(default_factory=tick, kw_only=True)
    doubt: str | None = field(default=None, kw_only=True)  # set once code that is not followed may have changed it
    # For a container, what must be assumed for it to have just these members.
    count_doubt: str | None = field(default=None, kw_only=True)
    # The unknown results of reading it, such as its length. Reading it again gives the same symbol until it changes.
    reads: dict[Any, Term] | None = field(default=None, kw_only=True)


@dataclass(eq=False, repr=False, slots=True)
class Items(Object):
    """A list, tuple or range. Unless it is `exact`, it holds more than `certain`: perhaps those in `possible`."""

    certain: list[Term]
    exact: bool = True
    possible: list[Term] = field(default_factory=list)
    immutable: bool = False
    is_array: bool = False  # of NumPy, whose arithmetic is not a list's
    is_lazy: bool = False  # an iterator, which gets used up, or a dict's view, which changes with the dict
    made_from: Term | None = None  # the iterable that a comprehension gave it one item for each item of

    def take_type_of(self, other: Items) -> Items:
        """Makes this new list a tuple or an array if the other is one, and returns it."""
        self.immutable, self.is_array = other.immutable, other.is_array
        return self


@dataclass(eq=False, repr=False, slots=True)
class Entries(Object):
    """A dict or set with constant keys, or the names of a frame, class or instance."""

    by_key: dict[Any, Term] = field(default_factory=dict)
    exact: bool = True  # it has these keys and no others
    rest: Term | None = None  # an unknown mapping that its other keys come from
    possible: list[tuple[Term, Term]] = field(default_factory=list)  # entries that were stored under unknown keys
    made_from: Term | None = None
    is_ordered: bool = True  # a set is not
    factory: Term | None = None  # for a `defaultdict`, the function that gives the value of a new key
    fallback: Callable[[str], Term | None] | None = None  # for a config, the value of a key that its file lacks


@dataclass(eq=False, repr=False, slots=True)
class Opaque(Object):
    """A value that only the running program knows, with the operation that gave it.

    | kind      | subject      | name               | arguments             |
    |-----------|--------------|--------------------|-----------------------|
    | parameter |              | the parameter's    |                       |
    | caller    |              | what it overrides  |                       |
    | config    |              | the loader's       |                       |
    | attribute | its owner    | the attribute's    |                       |
    | item      | its owner    | the key, if known  | the key               |
    | element   | the iterable |                    |                       |
    | call      | the callee   | its dotted name    | as passed             |
    | method    | the receiver | the method's       | as passed             |
    | operator  |              | such as "Add"      | the operands          |
    | choice    |              |                    | the values it may be  |
    | unknown   |              |                    |                       |
    """

    kind: str = "unknown"
    site: Site | None = None
    subject: Term | None = None
    name: Any = None
    arguments: Arguments = NO_ARGUMENTS
    from_layer: bool = False  # it was computed from a layer or from a layer's output
    assigned: Entries | None = None  # attributes and items that the code has set on it
    config: ConfigPath | None = None  # set if it may be a config, or part of one, that a file could be matched to


class ConfigPath(NamedTuple):
    """The way from an unknown config to one of its parts."""

    asked: dict[tuple[str, ...], bool]  # each path that the code reads in the config, and whether it must be there
    keys: tuple[str, ...] = ()
    has_caller: bool = True  # false for a parameter that no caller passes


@dataclass(eq=False, repr=False, slots=True, kw_only=True)
class Built(Opaque):
    """The result of calling a library constructor that the catalog knows."""

    constructor: Constructor
    title: str  # the constructor's name
    given: dict[str, Term]  # by meaning
    call: Site
    place: Place
    naming: Naming
    uses: list[Applied] = field(default_factory=list)
    refused: bool = False  # it is passed to a call that is expected to raise

    def __getitem__(self, meaning: str) -> Term:
        given = self.given.get(meaning)
        if given and given.value is not None:
            return given
        default = Term(self.constructor.defaults.get(meaning), assumed=given.assumed if given else None)
        if self.arguments.open and not given and (parameter := self.constructor.parameter_for(meaning)):
            return default.assuming(f"the unpacked arguments do not set `{parameter}`")
        return default


@dataclass(eq=False, repr=False, slots=True, kw_only=True)
class Applied(Opaque):
    """What a layer returns when it is called."""

    layer: Built
    conditional: bool = False  # the call may not happen although the layer is built


@dataclass(eq=False, repr=False, slots=True, kw_only=True)
class Deferred(Opaque):
    """An imported name whose module is followed only once the name is read."""

    resolve: Callable[[], Term]


class Imported(NamedTuple):
    """A name from a library, whose code is not read."""

    dotted: str


# Adds to a call's arguments, as a decorator such as `gin.configurable` does. It is given the parameters' names.
Supplier: TypeAlias = "Callable[[Interpreter, list[str], Arguments], Arguments]"


@dataclass(eq=False, repr=False, slots=True)
class Function(Object):
    """One of the project's functions or lambdas."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    closure: Frame
    name: str  # qualified, as in `Tower.build`
    defaults: dict[str, Term]  # those that are no plain literals; they are evaluated where it is defined
    owner: Class | None = None
    binding: str = "method"  # or staticmethod, classmethod, property or cached_property
    suppliers: tuple[Supplier, ...] = ()


@dataclass(eq=False, repr=False, slots=True)
class Class(Object):
    """One of the project's classes."""

    node: ast.ClassDef
    module: Module
    name: str
    names: Entries
    order: list[Class] = field(default_factory=list)  # itself and the project's classes above it, as methods resolve
    library_bases: tuple[str, ...] = ()  # dotted names; "" for a base that is not known at all
    annotations: dict[str, ast.expr] = field(default_factory=dict)  # of its own fields
    closure: Frame | None = None
    decorated: bool = False  # by something that may give it an `__init__`, as `dataclass` does
    suppliers: tuple[Supplier, ...] = ()

    @property
    def is_enum(self) -> bool:
        return any(base.endswith("Enum") for base in self.library_bases)


@dataclass(eq=False, repr=False, slots=True)
class Instance(Object):
    """An instance of one of the project's classes, or a plain namespace."""

    of: Class | None  # None for a plain namespace
    attributes: Entries = field(default_factory=Entries)
    call: Site | None = None
    place: Place | None = None
    base: Built | None = None  # what a library class that it extends has built
    ran: set[Function] = field(default_factory=set)  # the methods that have been followed on it
    is_finished: bool = False  # the hooks in which a framework lets it build its layers have been called


@dataclass(eq=False, repr=False, slots=True)
class Namespace(Object):
    """A module or package of the project."""

    path: str  # its file, or the `__init__.py` that its folder would have
    names: Entries = field(default_factory=Entries)
    star_imports: list[str] = field(default_factory=list)


class Partial(NamedTuple):
    """A callable with its first arguments: a bound method, or `functools.partial`."""

    callee: Term
    arguments: Arguments


class Super(NamedTuple):
    """What `super()` returns: the receiver, with its methods looked up in the classes after `above`."""

    above: Class
    receiver: Term


def unknown(site: Site | None = None) -> Term:
    return Term(Opaque(site=site), site)


def unseen_keywords(overridden: frozenset[str] | None = None) -> Term:
    """Stands for the keywords of a caller that is not known, or for those that a mapping is unlikely to have.

    With `overridden`, there is no known caller at all, and those parameters are known to be passed.
    """
    return Term(Opaque("caller", name=overridden, config=ConfigPath({}, has_caller=False)))


def choice(options: Iterable[Term], site: Site | None = None) -> Term:
    """One of several values. Choices among the options are flattened, and repeats dropped."""
    flat = {id(each.value): each for option in options for each in options_of(option)}
    from_layer = any(map(is_from_layer, flat.values()))
    return Term(Opaque("choice", site, arguments=Arguments([*flat.values()], {}), from_layer=from_layer), site)


def options_of(term: Term) -> list[Term]:
    """The values that a choice may be. Any other term is its own only option."""
    held = term.value
    return held.arguments.positional if isinstance(held, Opaque) and held.kind == "choice" else [term]


def is_from_layer(term: Term) -> bool:
    held = term.value
    if isinstance(held, Items):
        return any(isinstance(each.value, Opaque) and each.value.from_layer for each in held.certain + held.possible)
    return isinstance(held, Opaque) and held.from_layer


def derived(kind: str, site: Site, subject: Term | None, name: Any = None, arguments: Arguments = NO_ARGUMENTS) -> Term:
    """The unknown result of an operation."""
    from_layer = (subject is not None and is_from_layer(subject)) or any(map(is_from_layer, arguments.terms))
    return Term(Opaque(kind, site, subject, name, arguments, from_layer), site)


def read_once(owner: Object, key: object, make: Callable[[], Term]) -> Term:
    """The same unknown for each such read of `owner`, so that `len(vocab)` equals `len(vocab)`."""
    if owner.reads is None:
        owner.reads = {}
    if key not in owner.reads:
        owner.reads[key] = make()
    return owner.reads[key]
