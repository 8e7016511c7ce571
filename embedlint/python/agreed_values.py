"""Numbers that a matched config lacks, taken from the project's other configs and flags where those agree."""

from __future__ import annotations

import ast
import os
import re
from typing import TYPE_CHECKING

from embedlint.config.scalars import python_value
from embedlint.project.discovery import is_within
from embedlint.project.store import Store
from embedlint.python.config_index import SUFFIXES, files_with_key, plain_stem, tree_of
from embedlint.python.matching import shown_path
from embedlint.python.modules import readable_module
from embedlint.python.reach import Reach
from embedlint.python.scanning import flags_by_file
from embedlint.python.syntax import last_name
from embedlint.python.values import Site, Term
from embedlint.syntax.tree import Mapping, Scalar, is_unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

_MAX_AGREEING_FILES = 50


def agreed_value(interp: Interpreter, matched: str, key: str) -> Term | None:
    """A number that a matched config lacks, if the flags and configs that give it all agree.

    A config that is named after another class says nothing of this one, and neither does another subproject.
    """
    store, root = interp.store, interp.reach.root
    folder = os.path.dirname(interp.entry.path)
    own = _flag_default(store, interp.entry.path, key)
    file = interp.entry.path if own else store.search(_agreeing_file, root, key, folder, matched)
    term = file and _value_in(store, file, key)
    if not (file and term):
        return None
    return term.assuming(f"`{key}` is as {shown_path(interp, file)} gives it")


def _agreeing_file(store: Store, root: str, key: str, folder: str, matched: str) -> str | None:
    classes = store.memo(Reach, root).plain_names
    configs = [file for file in store.search(files_with_key, root, key) if plain_stem(file) not in classes]
    scripts = [file for file, flags in store.search(flags_by_file, root).items() if key in flags]
    related = [file for file in configs if _may_configure(file, folder, matched)]
    related += [file for file in scripts if is_within(folder, os.path.dirname(file))]
    values = {file: store.search(_number_in, file, key) for file in related[:_MAX_AGREEING_FILES]}
    return next(iter(values)) if len(set(values.values())) == 1 and None not in values.values() else None


def _may_configure(config: str, folder: str, matched: str) -> bool:
    """Whether a config lies above the code or in a folder of configs there, or else near the one that was matched."""
    home = os.path.dirname(config)
    is_config_folder = re.search("conf|cfg|param|setting", os.path.basename(home), re.IGNORECASE)
    is_above = is_within(folder, os.path.dirname(home) if is_config_folder else home)
    return is_above or bool(matched and is_within(config, os.path.dirname(os.path.dirname(matched))))


def _number_in(store: Store, path: str, key: str) -> int | None:
    term = _value_in(store, path, key)
    return term.value if term and type(term.value) is int else None


def _value_in(store: Store, path: str, key: str) -> Term | None:
    if not path.endswith(SUFFIXES):
        return _flag_default(store, path, key)
    tree = tree_of(store, path, False, [])
    sections = [tree, *(value for _, value in tree.entries())] if isinstance(tree, Mapping) else []
    found = [node for each in sections if isinstance(each, Mapping) and (node := each.get(key))]
    is_plain = len(found) == 1 and isinstance(found[0], Scalar) and not is_unknown(found[0])
    return Term(python_value(found[0]), found[0]) if is_plain and isinstance(found[0], Scalar) else None


def _flag_default(store: Store, path: str, name: str) -> Term | None:
    defaults = store.memo(_flag_defaults, path).get(name, [])
    return defaults[0] if len({term.value for term in defaults}) == 1 and type(defaults[0].value) is int else None


def _flag_defaults(store: Store, path: str) -> dict[str, list[Term]]:
    """The literal defaults of the flags that a file declares anywhere."""
    module = readable_module(store, path)
    found: dict[str, list[Term]] = {}
    if module is None or not re.search("add_argument|DEFINE_", module.code.text):
        return found
    for call in (node for node in ast.walk(module.tree) if isinstance(node, ast.Call)):
        names, default = _declared_flag(call)
        for name in names:
            term = Term(default.value if isinstance(default, ast.Constant) else None, Site(module, default))
            found.setdefault(name.lstrip("-").replace("-", "_"), []).append(term)
    return found


def _declared_flag(call: ast.Call) -> tuple[list[str], ast.expr | None]:
    """The names and the default of the flag that a call of argparse or absl declares. Other calls give no names."""
    is_absl = last_name(call.func).startswith("DEFINE_")
    if not is_absl and last_name(call.func) != "add_argument":
        return [], None
    keywords = {each.arg: each.value for each in call.keywords}
    default = keywords.get("default") or (call.args[1] if is_absl and call.args[1:] else None)
    written = [keywords["dest"]] if "dest" in keywords else call.args[: 1 if is_absl else 2]
    return [each.value for each in written if isinstance(each, ast.Constant) and isinstance(each.value, str)], default
