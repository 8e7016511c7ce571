"""Bare variables, such as `tf.Variable` and `nn.Parameter`. One becomes a table when ids look it up, and not before."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from embedlint.python import layers
from embedlint.python.catalogs import kinds
from embedlint.python.catalogs.catalog import Catalog
from embedlint.python.catalogs.constructors import Constructor
from embedlint.python.libraries.tensors import tensor_type
from embedlint.python.mentions import ID_NAME, is_embedding_name
from embedlint.python.queries import elements, is_full_slice, last_name_of, slice_bounds, text_of
from embedlint.python.syntax import last_name
from embedlint.python.values import Arguments, Built, Imported, Instance, Opaque, Site, Term, options_of, unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

catalog = Catalog()
_lookup = partial(Constructor, "lookup")
_NORMS = "max_norm norm_type scale_grad_by_freq"
# These are meant for tables. `gather` and its like take rows of any tensor, so they need a variable that is a matrix.
_LOOKUPS = {
    "tensorflow.*.embedding_lookup": _lookup("params:table ids"),
    "tensorflow.*.embedding_lookup_sparse": _lookup(
        "params:table sp_ids:ids sp_weights:id_weights * combiner:pooling", pooling="mean"
    ),
    "tensorflow.*.safe_embedding_lookup_sparse": _lookup(
        "embedding_weights:table sparse_ids:ids sparse_weights:id_weights combiner:pooling", pooling="mean"
    ),
    "torch.*.functional.embedding": _lookup(f"input:ids weight:table padding_idx {_NORMS} sparse"),
    "torch.*.functional.embedding_bag": _lookup(
        f"""input:ids weight:table offsets {_NORMS} mode:pooling sparse per_sample_weights:id_weights
        include_last_offset padding_idx""",
        pooling="mean",
    ),
    "tensorflow.*.gather": _lookup("params:table indices:ids validate_indices axis batch_dims", any_tensor=True),
    "keras.*.gather": _lookup("reference:table indices:ids", any_tensor=True),
    "torch.index_select": _lookup("input:table dim:axis index:ids", any_tensor=True),
}
_LOOKUPS |= {  # TensorFlow Recommenders Addons has the same functions for its own variables
    name.replace("tensorflow", "tensorflow_recommenders_addons"): lookup
    for name, lookup in _LOOKUPS.items()
    if "embedding_lookup" in name
}
_BY_INDEX = _lookup("table ids", any_tensor=True)
_ADD_WEIGHT = Constructor(kinds.VARIABLE, "first second * shape dtype:s trainable", variable=True)
_KEEP_THE_ROWS = re.compile(r"identity|cast|convert_to_tensor|dropout|l2_normalize|normalize|data|value|detach")
_MAX_NESTING = 6


def _look_up(lookup: Constructor, interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given = lookup.bind(arguments.positional, arguments.keywords)
    along_rows = all(given[key].value in (None, 0) for key in ("axis", "batch_dims") if key in given)
    if not (along_rows and "table" in given and "ids" in given) or interp.place.on_purpose:
        return None
    outputs = []
    for variable in dict.fromkeys(_variables_in(given["table"], _MAX_NESTING)):
        if _make_table(interp, variable, needs_shape="any_tensor" in lookup.defaults):
            _note_options(variable, lookup, given)
            # Where the rows were sliced or joined to others first, the ids do not number the variable's own.
            ids = given["ids"] if variable is given["table"].value else unknown(site)
            outputs.append(layers.apply(interp, variable, Arguments([ids], _weights_in(given)), site))
    return outputs[0] if len(outputs) == 1 and "return_trainable" not in arguments.keywords else None


for _name, _signature in _LOOKUPS.items():
    catalog.function(_name)(partial(_look_up, _signature))


@catalog.method("__getitem__")
def _index(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    """An index may also be a mask or a layer's number, so its name, a cast or the variable's name must say ids."""
    key, written = arguments.positional[0].value, getattr(site.node, "slice", None)
    if not isinstance(key, Opaque) or key.kind == "element" or written is None:
        return None
    is_cast = isinstance(written, ast.Call) and last_name(written.func) == "long"
    is_embedding = isinstance(written, ast.Name) and is_embedding_name(whole.value.naming.text)
    are_ids = (
        is_cast or (is_embedding and "mask" not in last_name(written)) or re.fullmatch(ID_NAME, last_name(written))
    )
    return _look_up(_BY_INDEX, interp, arguments.after(whole), site) if are_ids else None


@catalog.method("index_select")
def _index_select(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    return _look_up(_LOOKUPS["torch.index_select"], interp, arguments.after(whole), site)


@catalog.method("add_weight", "add_variable")
def _add_weight(interp: Interpreter, layer: Term, arguments: Arguments, site: Site) -> Term | None:
    if not isinstance(layer.value, Instance):
        return None
    result = layers.build(interp, _ADD_WEIGHT, Term(Imported("keras.Layer.add_weight")), arguments, site)
    given = result.value.given
    # Keras 2 takes the name first, and Keras 3 the shape.
    if shape := next((given[key] for key in ("first", "second") if key in given and elements(given[key])), None):
        given.setdefault("shape", shape)
    return result


def _variables_in(term: Term, depth: int) -> Iterator[Built]:
    """The variables whose rows the term holds. Code often replaces row 0 with zeros before it looks a table up."""
    for held in (option.value for option in options_of(term)) if depth else ():
        if isinstance(held, Built):
            yield from [held] if held.constructor.defaults.get("variable") else ()
        elif isinstance(held, Opaque):
            for source in _sources_of_rows(held):
                yield from _variables_in(source, depth - 1)


def _sources_of_rows(held: Opaque) -> list[Term]:
    """The operands whose rows the result of an operation holds."""
    name, first = last_name_of(held), held.arguments.terms[:1]
    if held.kind == "call" and name in ("concat", "cat"):
        axis = held.arguments.get(1, "axis", "dim") or Term(0)
        return (elements(first[0]) or []) if first and axis.value == 0 else []
    if held.kind == "item":
        keeps_rows = bool(first) and _slices_only_rows(first[0])
    else:
        keeps_rows = _KEEP_THE_ROWS.fullmatch(name) is not None
    if not keeps_rows:
        return []
    return first if held.kind == "call" else list(filter(None, [held.subject]))


def _slices_only_rows(key: Term) -> bool:
    rows, *others = elements(key) or [key]
    return slice_bounds(rows.value) is not None and all(is_full_slice(each.value) for each in others)


def _make_table(interp: Interpreter, variable: Built, needs_shape: bool) -> bool:
    """Whether the variable is a table, as one of integers or of another rank is not."""
    if variable.constructor.kind != kinds.VARIABLE:
        return True
    initial = tensor_type(variable["initial"])
    shape = elements(variable["shape"]) or initial.shape
    dtype = variable.given.get("s") or initial.dtype
    if (len(shape) != 2 if shape else needs_shape) or (dtype and _is_integer(dtype)):
        return False
    rows, d = shape or (unknown(), unknown())
    variable.given |= {"rows": rows, "d": d} | ({"s": dtype} if dtype else {})
    variable.given.pop("shape", None)  # for a layer, that is the shape of its input
    variable.constructor = Constructor(kinds.LAYER, "", **variable.constructor.defaults)
    variable.from_layer = True
    # The module that defines it does not know it for a table, so the one that looks it up reports it.
    variable.place = variable.place._replace(importing=variable.place.importing and interp.place.importing)
    return True


def _is_integer(dtype: Term) -> bool:
    name = dtype.value.dotted if isinstance(dtype.value, Imported) else text_of(dtype) or ""
    return re.search(r"(int(16|32|64)?|long|bool|string)$", name) is not None


def _weights_in(given: dict[str, Term]) -> dict[str, Term]:
    """A layer that only hands on its own optional weights says nothing of whether any are passed."""
    weights = given.get("id_weights")
    is_optional = weights is None or any(each.value is None for each in options_of(weights))
    return {"per_sample_weights": weights} if weights and not is_optional else {}


def _note_options(table: Built, lookup: Constructor, given: dict[str, Term]) -> None:
    table.given |= {key: given[key] for key in ("sparse", "padding_idx") if key in given}
    if default := lookup.defaults.get("pooling"):
        stated = given.get("pooling")
        table.given["pooling"] = stated if stated and stated.value is not None else Term(default)
