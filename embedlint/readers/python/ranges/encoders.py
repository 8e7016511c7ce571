"""The ids that libraries hand out: Keras's tokenizer and lookup layers, and scikit-learn's `LabelEncoder`."""

from __future__ import annotations

from collections.abc import Iterator

from embedlint.core.sizes import Quantity, Size
from embedlint.python.libraries.arrays import converted
from embedlint.python.queries import last_name_of, length, subject_of
from embedlint.python.values import NONE, Items, Opaque, Term, doubt_in
from embedlint.readers.python.ranges.numbering import Numbering
from embedlint.readers.python.ranges.program import Program, identity, quoted

_LOOKUPS = ("StringLookup", "IntegerLookup", "TextVectorization")
_MAX_STEPS = 8


def _is_keras(held: object, *names: str) -> bool:
    return isinstance(held, Opaque) and last_name_of(held) in names and "keras" in held.name


def _keyword(call: Opaque, name: str, default: object = None) -> Term:
    return call.arguments.keywords.get(name) or Term(default)


def by_count(program: Program, count: Opaque, size: Size, counted: object, rows: Quantity) -> Iterator[Numbering]:
    """The ids behind `size`, which is `count`: the length of `counted`, or a layer's own `vocabulary_size()`."""
    owner, part = subject_of(counted), last_name_of(counted)
    if part in ("word_index", "index_word", "word_counts") and isinstance(owner, Opaque):
        yield from _of_tokenizer(program, owner, counted, size, rows)
    elif part == "classes_" and last_name_of(owner) == "LabelEncoder" and isinstance(owner, Opaque):
        yield _from_zero(owner, size, "`LabelEncoder` numbers its classes from 0")
    elif part == "get_vocabulary" or count.name in ("vocabulary_size", "vocab_size"):
        layer = owner if part == "get_vocabulary" else subject_of(count)
        if isinstance(layer, Opaque) and _is_keras(layer, *_LOOKUPS) and _gives_ids(layer):
            yield _from_zero(layer, size, f"the vocabulary of `{last_name_of(layer)}` includes its reserved ids")
    for layer, vocabulary in _lookups(program):
        if counted is not None and identity(_unwrapped(vocabulary.value)) == identity(_unwrapped(counted)):
            yield from _of_lookup(layer, vocabulary, size)


def _from_zero(owner: Opaque, size: Size, reason: str) -> Numbering:
    return Numbering(identity(owner), size - 1, owner.site, reason)


def stated(program: Program, encoder: Opaque) -> Iterator[Numbering]:
    """The ids of a tokenizer or layer whose number of words is written in the code."""
    limit = encoder.arguments.get(0, "num_words", "nb_words", "max_tokens") or NONE
    vocabularies = [vocabulary for layer, vocabulary in _lookups(program) if layer is encoder]
    if vocabularies and (words := length(vocabularies[-1])) and isinstance(vocabularies[-1].value, Items):
        yield from _of_lookup(encoder, vocabularies[-1], words)
    elif _is_keras(encoder, "Discretization"):
        yield from _of_bins(encoder)
    elif type(limit.value) is int and not vocabularies and _is_keras(encoder, "Tokenizer", *_LOOKUPS):
        reason = f"`{last_name_of(encoder)}` is told to keep {limit.value:,} words"
        assumed = limit.assumed or "the data has that many distinct words"
        if _gives_ids(encoder):
            yield Numbering(identity(encoder), limit.value - 1, limit.where, reason, assumed)


def _of_bins(layer: Opaque) -> Iterator[Numbering]:
    boundaries = layer.arguments.get(0, "bin_boundaries") or NONE
    if isinstance(boundaries.value, Items) and (count := length(boundaries)) and _gives_ids(layer):
        reason = f"`Discretization` makes {count + 1:,} bins from {count:,} boundaries"
        assumed = doubt_in([boundaries]) or "some value is at or above the last boundary"
        yield Numbering(identity(layer), count, layer.site, reason, assumed)


def _of_tokenizer(
    program: Program, tokenizer: Opaque, words: object, size: Size, rows: Quantity
) -> Iterator[Numbering]:
    if not _is_keras(tokenizer, "Tokenizer") or tokenizer.arguments.open or _is_edited(program, tokenizer, words):
        return
    reason, largest, assumed = "Keras's `Tokenizer` numbers words from 1", size + 0, None
    if last_name_of(words) == "word_counts" and isinstance(_keyword(tokenizer, "oov_token").value, str):
        reason, largest = f"{reason}, and `oov_token` takes one more id", size + 1
    limit = tokenizer.arguments.get(0, "num_words", "nb_words") or NONE
    if limit.value is not None:
        # With more words than the limit, the rows suffice. Only `min` shows that the author expects fewer as well.
        if not any(getattr(atom, "function", None) == "min" for atom in getattr(rows, "terms", ())):
            return
        words_kept = f"{limit.value:,}" if type(limit.value) is int else quoted(limit)
        assumed = f"the texts have fewer than {words_kept} distinct words"
    unseen = "the tokenizer's ids reach the table unchanged"
    yield Numbering(identity(tokenizer), largest, tokenizer.site, reason, assumed, unseen)


def _is_edited(program: Program, tokenizer: Opaque, words: object) -> bool:
    """Code often adds a padding word with the id 0, after which the length counts that row too."""
    edits = ("Store", "update", "setdefault")
    is_seen = any(each.name in edits for held in (tokenizer, words) for each in program.applied_to(held))
    return is_seen or program.mentions(r"(?:word_index|index_word)\[[^\]\n]*\]\s*=\s*(?:0\b|['\"])")


def _lookups(program: Program) -> Iterator[tuple[Opaque, Term]]:
    """Each lookup layer that is given a vocabulary, with that."""
    layers = [*program.operations(*_LOOKUPS), *(each for each in program.trace.built if each.title in _LOOKUPS)]
    for layer in dict.fromkeys(each for each in layers if _is_keras(each, *_LOOKUPS) and not hasattr(each, "layer")):
        later = [call.arguments.get(0) for call in program.applied_to(layer) if call.name == "set_vocabulary"]
        vocabulary = (later[-1] if later else None) or _keyword(layer, "vocabulary")
        if vocabulary.value is not None:
            yield layer, vocabulary


def _gives_ids(layer: Opaque) -> bool:
    is_inverted = _keyword(layer, "invert", False).value is not False
    return _keyword(layer, "output_mode", "int").value == "int" and not is_inverted and not layer.arguments.open


def _of_lookup(layer: Opaque, vocabulary: Term, words: Quantity) -> Iterator[Numbering]:
    name = last_name_of(layer)
    unknown_ids = _keyword(layer, "num_oov_indices", 1)
    mask = _keyword(layer, "mask_token", "" if name == "TextVectorization" else None)
    if not (_gives_ids(layer) and type(unknown_ids.value) is int and mask.known) or layer.arguments.positional[1:]:
        return
    if _lists_reserved_tokens(vocabulary, mask):
        return
    masks = int(mask.value is not None)
    kept = ["1 id for the mask"] * masks
    if unknown_ids.value:
        kept.append(f"{unknown_ids.value} {'id' if unknown_ids.value == 1 else 'ids'} for unknown values")
    reason = f"`{name}` keeps {' and '.join(kept) or 'no id'} before its vocabulary"
    assumed = doubt_in([unknown_ids, mask])
    if length(vocabulary) is None and last_name_of(_unwrapped(vocabulary.value)) not in ("unique", "set"):
        assumed = assumed or "the vocabulary does not list the reserved tokens itself"
    unseen = f"the ids of the `{name}` reach the table unchanged"
    yield Numbering(identity(layer), words + (masks + unknown_ids.value - 1), layer.site, reason, assumed, unseen)


def _lists_reserved_tokens(vocabulary: Term, mask: Term) -> bool:
    """Keras accepts a vocabulary that starts with its reserved tokens, and then adds none."""
    held = vocabulary.value
    first = held.certain[:1] if isinstance(held, Items) else []
    is_saved = last_name_of(_unwrapped(held)) == "get_vocabulary"
    return is_saved or any(each.value in ("[UNK]", -1, mask.value) or not each.known for each in first)


def _unwrapped(held: object) -> object:
    """What a list or tensor has the same members as."""
    for _ in range(_MAX_STEPS):
        if isinstance(held, Items) and held.made_from:
            held = held.made_from.value
        elif last_name_of(held) == "tolist":
            held = subject_of(held)
        elif isinstance(held, Opaque) and (original := converted(held)):
            held = original.value
    return held
