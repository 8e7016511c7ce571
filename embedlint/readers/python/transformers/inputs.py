"""What a model is fed: the tokens that were added to its tokenizer, and the length of its sequences."""

import re
from collections.abc import Iterator

from embedlint.core.model import UNKNOWN, Value
from embedlint.core.sizes import Size
from embedlint.core.source import shown
from embedlint.python.catalogs import kinds, known
from embedlint.python.libraries.arrays import converted
from embedlint.python.libraries.tensors import tensor_type
from embedlint.python.libraries.transformers import ADDING, ENCODING, RESIZE
from embedlint.python.queries import elements, last_name_of, subject_of, text_of, truth
from embedlint.python.trace import Trace
from embedlint.python.values import NONE, Applied, Built, Entries, Items, Opaque, Term
from embedlint.readers.python import terms
from embedlint.readers.python.transformers.checkpoints import lacks_a_row_for

_RESIZING_LINE = re.compile(rf"^[^#\n]*\b(?:{RESIZE}|set_input_embeddings)\b", re.MULTILINE)
_SAVED_MODEL = re.compile(r"(?i)ckpt|checkpoint|dir|(?<!name_or_)path")


def added_token(model: Built, trace: Trace) -> Value[str]:
    """A token that is added to the model's tokenizer after the table has its final size."""
    for tokenizer in _tokenizers_of(model, trace):
        for call in (use for use in tokenizer.uses if use.name in ADDING):
            token = next(_new_tokens(call, tokenizer["checkpoint"]), None)
            if token and not _may_have_room(model, call, trace):
                word = shown(token.value) if isinstance(token.value, str) else "a token"
                clause = f"{word} is new to the tokenizer, and that the table has no spare rows"
                return Value(word, call.site and call.site.span, clause)
    return UNKNOWN


def _tokenizers_of(model: Built, trace: Trace) -> list[Built]:
    """Those of the same checkpoint, or the one whose `vocab_size`, which leaves out added tokens, gives the rows."""
    tokenizers = [each for each in trace.built if each.constructor.kind == kinds.PRETRAINED_TOKENIZER]
    rows, name = model["rows"].value, model["checkpoint"].value
    if isinstance(rows, Opaque) and rows.name == "vocab_size" and rows.subject:
        return [each for each in tokenizers if each is rows.subject.value]
    return [each for each in tokenizers if name is not None and each["checkpoint"].value == name]


def _new_tokens(call: Applied, checkpoint: Term) -> Iterator[Term]:
    source = checkpoint.value.site if isinstance(checkpoint.value, Opaque) else None
    if source and _SAVED_MODEL.search(source.text):  # it was probably saved with these tokens, and rows for them
        return
    for token in _tokens_in(call.arguments.get(0, "new_tokens", "special_tokens_dict") or NONE):
        # An unknown special token is mostly one that the tokenizer has, such as its `eos_token`.
        is_candidate = text_of(token) or (call.name == "add_tokens" and not _is_from(token, call.layer))
        if is_candidate and lacks_a_row_for(text_of(token), text_of(checkpoint)):
            yield token


def _tokens_in(term: Term, depth: int = 3) -> Iterator[Term]:
    held = term.value
    if isinstance(held, (Entries, Items)):
        members = [*held.by_key.values()] if isinstance(held, Entries) else held.certain + held.possible
        yield from (token for member in (members if depth else ()) for token in _tokens_in(member, depth - 1))
    elif isinstance(held, Opaque) and str(held.name).endswith(".AddedToken"):
        yield held.arguments.get(0, "content") or term
    elif held is not None:
        yield term


def _is_from(term: Term, origin: Opaque) -> bool:
    held = term.value
    while isinstance(held, Opaque) and held is not origin and held.subject:
        held = held.subject.value
    return held is origin


def _may_have_room(model: Built, addition: Applied, trace: Trace) -> bool:
    """Any resizing counts, even in code that was not followed, unless it is to a size without the new tokens."""
    resizes = [use for use in model.uses if use.name == RESIZE]
    too_small = {use.site for use in resizes if _leaves_out(use, addition)}
    modules = {*trace.entered.values(), *(each.call.module for each in trace.built)}
    lines = sum(len(_RESIZING_LINE.findall(module.code.text)) for module in modules)
    if lines > len(too_small) or any(use.born > addition.born and use.site not in too_small for use in resizes):
        return True
    return any(_may_resize(each.result, model, addition.layer) for each in trace.operations)


def _leaves_out(resize: Applied, addition: Applied) -> bool:
    """Whether it is to the tokenizer's length before the addition, or to its `vocab_size`, which never grows."""
    size = resize.arguments.terms[0].value if len(resize.arguments.terms) == 1 else None
    is_to_a_length = isinstance(size, Size) and not size.constant and len(size.terms) == 1
    is_to_vocab_size = last_name_of(size) == "vocab_size" and subject_of(size) is addition.layer
    return is_to_vocab_size or (is_to_a_length and resize.born < addition.born)


def _may_resize(call: Opaque, model: Built, tokenizer: Built) -> bool:
    """Whether code that is not known is handed both."""
    passed = {id(term.value) for term in call.arguments.terms}
    return {id(model), id(tokenizer)} <= passed and not known.is_read_only(str(call.name))


def longest_sequence(model: Built, trace: Trace) -> Value[int]:
    lengths = [*(_length_in(use) for use in model.uses), *_lengths_of_its_tokenizers(model, trace)]
    return max(lengths, key=lambda length: length.value or 0, default=UNKNOWN)


def _length_in(use: Applied) -> Value[int]:
    arguments = use.arguments
    if "position_ids" in arguments.keywords or use.name == RESIZE:
        return UNKNOWN
    ids = _unwrapped(arguments.get(0, "input_ids") or arguments.more_keywords or NONE)
    shape = tensor_type(ids).shape
    given = terms.count(shape[1]) if shape and len(shape) == 2 else UNKNOWN
    if isinstance(ids.value, Applied) and ids.value.layer.constructor.kind == kinds.PRETRAINED_TOKENIZER:
        given = _encoded_length(ids.value)
    limit = arguments.keywords.get("max_new_tokens") or arguments.keywords.get("max_length")
    if use.name == "generate" and limit and type(limit.value) is int and limit.value - 1 > (given.value or 0):
        # The last token is never fed back.
        generated = terms.count(limit).replace(value=limit.value - 1, computed=True)
        return terms.assuming(generated, "a generated text reaches that length")
    return given


def _unwrapped(term: Term) -> Term:
    """The tensor or the tokenizer's output that the ids come from, through casts and a new batch axis."""
    while isinstance(held := term.value, Opaque):
        inner = held.subject if held.name in ("input_ids", "unsqueeze") else converted(held)
        if inner is None:
            break
        term = inner
    return term


def _encoded_length(call: Applied) -> Value[int]:
    options = call.arguments.keywords
    length = terms.count(options.get("max_length", NONE), "max_length")
    if options.get("padding", NONE).value == "max_length" or truth(options.get("pad_to_max_length", NONE)):
        return length
    return terms.assuming(length, "a text has that many tokens")


def _lengths_of_its_tokenizers(model: Built, trace: Trace) -> Iterator[Value[int]]:
    """A tokenizer's output often reaches its model by a data set and a trainer, where it cannot be followed."""
    for tokenizer in _tokenizers_of(model, trace):
        for call in (use for use in tokenizer.uses if use.kind == "call" or use.name in ENCODING):
            options = call.arguments.keywords
            is_for_a_model = any(
                truth(options.get(key, NONE)) for key in ("truncation", "padding", "pad_to_max_length")
            )
            if is_for_a_model and not any(_takes_part_of(each.result, call) for each in trace.operations):
                yield terms.assuming(_encoded_length(call), "the tokenizer's output reaches the model whole")


def _takes_part_of(operation: Opaque, encoding: Applied) -> bool:
    """Whether it slices or splits the ids, as code that feeds a long text in windows does."""
    keys = [key for each in operation.arguments.terms for key in elements(each) or [each]]
    slices = operation.kind == "item" and any(isinstance(key.value, Opaque) for key in keys)
    splits = last_name_of(operation) in ("split", "chunk", "unfold", "view", "reshape")
    return (slices or splits) and any(_is_from(each, encoding) for each in (operation.subject or NONE, *keys))
