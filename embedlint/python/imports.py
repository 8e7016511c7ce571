"""Imports: finding a module among the project's files, and following it once."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from embedlint.project.discovery import is_within
from embedlint.project.store import Store
from embedlint.python import attributes
from embedlint.python.catalogs import known
from embedlint.python.catalogs.packages import MODELLED
from embedlint.python.frames import Frame, Naming, Place
from embedlint.python.modules import Module, readable_module
from embedlint.python.syntax import imported_names, last_name
from embedlint.python.values import CONSTANTS, Deferred, Entries, Imported, Namespace, Site, Term, unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

_CHARACTERS_FOLLOWED_AT_ONCE = 50_000
_MAX_MODULES = 200  # in one program; past that, only those that can reach a table are read
_MAX_NESTING = 40
_MAX_STAR_IMPORTS = 32
_PACKAGE = "__init__.py"


def _folders_above(store: Store, path: str, root: str) -> list[str]:
    folders = [store.spelled(os.path.dirname(path))]
    while folders[-1] != root and is_within(folders[-1], root):
        folders.append(store.spelled(os.path.join(folders[-1], "..")))
    return folders


def _file_at(store: Store, stem: str) -> str | None:
    return next(
        (store.spelled(path) for path in (f"{stem}.py", os.path.join(stem, _PACKAGE)) if store.is_file(path)), None
    )


def _import_folders(store: Store, entry: str, importer: str, root: str) -> list[str]:
    """Where an absolute import is looked for: beside the script and above it, then around the importing module."""
    above = dict.fromkeys([*_folders_above(store, entry, root), *_folders_above(store, importer, root)])
    # A folder that is a package is on the path only as a script's own.
    first = next(iter(above))
    ordered = sorted(above, key=lambda each: each != first and store.is_file(os.path.join(each, _PACKAGE)))
    return [*ordered, *(os.path.join(each, "src") for each in ordered)]


def _find_file(store: Store, dotted: str, entry: str, importer: str, root: str) -> str | None:
    """`entry` and `importer` are any files in the folders of the script and of the importing module."""
    parts = dotted.split(".")
    for folder in store.memo(_import_folders, entry, importer, root):
        if file := _file_at(store, os.path.join(folder, *parts)):
            return file
    # The project's root may be the package itself.
    return (
        _file_at(store, os.path.join(root, *parts[1:])) if parts[0] == os.path.basename(os.path.abspath(root)) else None
    )


def _is_for_type_checkers(module: Module, node: ast.stmt) -> bool:
    """Whether a statement stands under `if TYPE_CHECKING:`, and so never runs."""
    guards = (each for each in module.tree.body if isinstance(each, ast.If) and last_name(each.test) == "TYPE_CHECKING")
    return any(node in guard.body for guard in guards)


class Importer:
    """Finds and follows the modules that one program imports, each only once."""

    def __init__(self, interp: Interpreter) -> None:
        self.interp = interp
        self.modules: dict[str, Namespace] = {}
        self.parsed: list[Module] = []
        self._nesting = self._characters = 0

    @property
    def _has_followed_much(self) -> bool:
        return self._characters >= _CHARACTERS_FOLLOWED_AT_ONCE

    def folders_above(self, path: str) -> list[str]:
        return self.interp.store.memo(_folders_above, path, self.interp.reach.root)

    def follow(self, module: Module, name: str, as_import: bool = True) -> Namespace:
        """Follows a module's own statements."""
        interp = self.interp
        namespace = self.modules[module.path] = Namespace(module.path)
        namespace.names.by_key.update(__name__=Term(name), __file__=Term(os.path.abspath(module.path)))
        self.parsed.append(module)
        self._characters += len(module.code.text)
        frame = Frame(module, namespace.names, node=module.tree, star_imports=namespace.star_imports)
        place = Place(frame, importing=as_import)
        self._nesting += 1
        if as_import:
            steps = interp.steps
            with interp.within(frame=frame, place=place, naming=Naming(), loop=None, detour_ends=None, stack=[]):
                interp.execute(module.tree.body)
            if interp.detour_ends:  # the call that happens to import it first does not pay for it
                interp.detour_ends = max(interp.detour_ends - (steps - interp.steps), 1)
        else:
            interp.frame, interp.place = frame, place
            self._follow_script(module)
        self._nesting -= 1
        return namespace

    def _follow_script(self, module: Module) -> None:
        """What comes after a statement that always fails is still looked at, as a notebook's later cells are run."""
        for statement in module.tree.body:
            self.interp.execute([statement])

    def load(self, path: str) -> Namespace:
        if path not in self.modules:
            has_room = len(self.parsed) < _MAX_MODULES or path in self.interp.reach.users
            module = readable_module(self.interp.store, path) if has_room and self._nesting < _MAX_NESTING else None
            if module:
                return self.follow(module, os.path.splitext(os.path.basename(path))[0])
            self.modules[path] = Namespace(path, Entries(exact=False))
        return self.modules[path]

    def find(self, dotted: str) -> Namespace | None:
        """The project's module of that name, which may start with dots."""
        interp, name = self.interp, dotted.lstrip(".")
        folder = os.path.dirname(interp.frame.module.path)
        if level := len(dotted) - len(name):
            stem = os.path.join(folder, *[".."] * (level - 1), *filter(None, name.split(".")))
            file = _file_at(interp.store, stem) if name else os.path.join(stem, _PACKAGE)
            is_inside = is_within(stem, interp.reach.root)
            return self.load(interp.store.spelled(file or os.path.join(stem, _PACKAGE))) if is_inside else None
        if name.partition(".")[0] in MODELLED or not name.replace(".", "_").isidentifier():
            return None
        script, importer = (os.path.join(each, "*") for each in (os.path.dirname(interp.entry.path), folder))
        file = interp.store.memo(_find_file, name, script, importer, interp.reach.root)
        file = file or interp.reach.file_ending_in(name)
        return self.load(file) if file else None

    def member(self, namespace: Namespace, name: str) -> Term | None:
        if term := namespace.names.by_key.get(name):
            term = term.value.resolve() if isinstance(term.value, Deferred) else term
            return term.assuming(namespace.names.doubt) if isinstance(term.value, CONSTANTS) else term
        if name == "__dict__":
            return Term(namespace.names)
        is_package = os.path.basename(namespace.path) == _PACKAGE
        file = _file_at(self.interp.store, os.path.join(os.path.dirname(namespace.path), name)) if is_package else None
        return Term(self.load(file)) if file else None

    def locate(self, dotted: str, site: Site) -> Term:
        """What a full name such as `models.towers.TwoTower` stands for."""
        parts = dotted.split(".")
        for count in range(len(parts) - 1, 0, -1):
            if namespace := self.find(".".join(parts[:count])):
                term = Term(namespace, site)
                for name in parts[count:]:
                    term = attributes.get_attribute(self.interp, term, name, site)
                return term
        return Term(Imported(dotted), site) if dotted else unknown(site)

    def import_modules(self, node: ast.Import) -> None:
        for alias, (name, dotted) in zip(node.names, imported_names(node), strict=True):
            self._bind(name, partial(self._module_for, alias, dotted, self.interp.site(node)))

    def _module_for(self, alias: ast.alias, dotted: str, site: Site) -> Term:
        namespace = self.find(alias.name)
        if namespace and not alias.asname:
            namespace = self._package_of(namespace, alias.name.split("."))
        return Term(namespace or Imported(dotted), site)

    def _bind(self, name: str, find: Callable[[], Term]) -> None:
        """In a large program, a module that leads to no table is followed only if a name of it is used."""
        interp, frame = self.interp, self.interp.frame
        may_register_models = name in interp.reach.own_names and not interp.reach.is_large
        if not self._has_followed_much or may_register_models:
            attributes.bind(interp, frame, name, find())
            return
        found: list[Term] = []

        def resolve() -> Term:
            if not found:
                found.append(unknown())  # for an import cycle
                with interp.within(frame=frame):
                    found[0] = find()
            return found[0]

        attributes.bind(interp, frame, name, Term(Deferred(resolve=resolve)))

    def _package_of(self, namespace: Namespace, parts: list[str]) -> Namespace:
        """The top package of a module, with each package given the one below it."""
        for name in reversed(parts[1:]):
            folder = os.path.dirname(namespace.path)
            above = os.path.join(folder, "..") if os.path.basename(namespace.path) == _PACKAGE else folder
            package = self.load(self.interp.store.spelled(os.path.join(above, _PACKAGE)))
            package.names.by_key.setdefault(name, Term(namespace))
            namespace = package
        return namespace

    def import_names(self, node: ast.ImportFrom) -> None:
        source = f"{'.' * node.level}{node.module or ''}"
        for alias in node.names:
            if alias.name == "*":
                # A package that loads its modules lazily lists them all for type checkers, and there may be hundreds.
                is_skipped = self._has_followed_much and _is_for_type_checkers(self.interp.frame.module, node)
                self._import_all(None if is_skipped else self.find(source), source, self.interp.site(node))
            else:
                self._bind(
                    alias.asname or alias.name, partial(self._name_in, source, alias.name, self.interp.site(alias))
                )

    def _name_in(self, source: str, name: str, site: Site) -> Term:
        if name in self.interp.reach.library_names and source.partition(".")[0] not in MODELLED:
            return Term(Imported(f"{source}.{name}".lstrip(".")), site)
        if namespace := self.find(source):
            return self.member(namespace, name) or unknown(site)
        if source.startswith("."):
            return unknown(site)
        module = self.find(f"{source}.{name}")  # in a package with no `__init__.py`
        return (
            Term(module, site) if module else attributes.get_attribute(self.interp, Term(Imported(source)), name, site)
        )

    def _import_all(self, namespace: Namespace | None, source: str, site: Site) -> None:
        interp, frame = self.interp, self.interp.frame.top
        if namespace is None or not namespace.names.by_key:
            frame.star_imports[:] = [*frame.star_imports[-_MAX_STAR_IMPORTS:], source]
            if source.partition(".")[0] not in known.WELL_KNOWN:
                self.doubt_names(site)
            return
        names = namespace.names.by_key
        listed = interp.members(names["__all__"]) if "__all__" in names else None
        exported = [each.value for each in listed] if listed else [name for name in names if str(name)[:1] != "_"]
        interp.steps -= len(exported)
        frame.star_imports[:] = [*frame.star_imports, *namespace.star_imports][-_MAX_STAR_IMPORTS:]
        for name in exported:
            if isinstance(name, str) and (term := names.get(name) or self.member(namespace, name)):
                attributes.bind(interp, frame, name, term)

    def doubt_names(self, site: Site) -> None:
        """Code that is not read may have set any of the module's names."""
        names = self.interp.frame.top.names
        for name, term in list(names.by_key.items()):
            if not str(name).startswith("__") and not isinstance(term.value, (Imported, Namespace)):
                self.interp.heap.write(names, name, term.assuming(f"{site.line} does not set `{name}`"))
