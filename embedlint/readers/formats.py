"""The formats, in the order in which they are tried. Each one's module is a `Reader`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

from embedlint.config.documents import PROTOTEXT_SUFFIXES, YAML_SUFFIXES
from embedlint.core.files import NOTEBOOK_SUFFIX, PYTHON_SUFFIX
from embedlint.core.model import Model
from embedlint.core.provenance import sources_of
from embedlint.core.source import Source, Unreadable
from embedlint.project.store import Store
from embedlint.readers.checks import check_values
from embedlint.readers.protocol import OnlyAPart, Reader
from embedlint.syntax.comments import has_directives

if TYPE_CHECKING:
    from embedlint.spec.layouts import Layout

CODE_SUFFIXES = (PYTHON_SUFFIX, NOTEBOOK_SUFFIX)
SUFFIXES = (*YAML_SUFFIXES, *PROTOTEXT_SUFFIXES, *CODE_SUFFIXES)
LOOKED_FOR = (
    "`features` with `n` or `tables` with `d`, `num_embeddings` records, framework configs, "
    "embedding layers in Python, and the `layouts` in your settings"
)

# The files that can bear on a config's models: none, configs nearby, configs anywhere, or code too.
ALONE, NEARBY, AFAR, CODE = range(4)
_LARGE = 2**20  # characters
_KEY_OF_NO_NUMBER = r"""["']?[ \t]*:(?!\s*\d)"""
_NATIVE_KEYS = r"""(?:[nd](?<!\w.)|vo\w*[- ]?\w*|card\w*|dim|padding_idx|hotness)(?:["']?[ \t]*(?::|\uff1a+)|[ =]+\d)"""
# A section that opens a container, and soon after it a size. Each starts with a literal, which is quick to find.
_SECTION_WITH_SIZE = (
    r"""["']?[ \t]*:(?![ \t]*["'\w])(?s:.{0,2000}?)\b(?:[ndD]|dim|vocab\w*size|cardinality)["']?[ \t]*:"""
)
_LARGE_NATIVE = tuple(name + _SECTION_WITH_SIZE for name in ("eatures", "ables", "mbeddings"))
# A Hydra config joins others, and a file with records is a model of its own only while no such config takes it.
_RECORDS_JOIN = ("defaults", "num_embeddings", "Embedding", "hyper_parameters", "TrxEncoder")


class Format(NamedTuple):
    """A format's reader, and the suffixes and words without which no file is parsed or the module imported."""

    module: str
    suffixes: tuple[str, ...]
    words: tuple[str, ...] = ()
    pattern: str | None = None  # in place of words; searched for in lower-case text
    in_path: str = ""  # for words that are too common to go by alone
    # Other files bear on its models only if the text has one of these words. By default they always may.
    joins: tuple[str, ...] = ("",)
    joins_afar: tuple[str, ...] = ("",)  # without one of these, only JSON files and files in neighbouring folders do
    when_large: tuple[str, ...] = ()  # a large config must match one of these; by default, one of the words as a key

    def may_read(self, source: Source) -> bool:
        if self.in_path and self.in_path not in os.path.abspath(source.path):
            return False
        if len(source.text) > _LARGE and source.suffix in YAML_SUFFIXES:
            return self._may_read_large(source.text)
        if self.pattern:
            return re.search(self.pattern, source.text.lower()) is not None
        return _has_any(source, self.words)

    def _may_read_large(self, text: str) -> bool:
        """A stricter test for a large file. Most are data in which any word turns up, and take seconds to parse."""
        as_keys = [re.escape(word) + _KEY_OF_NO_NUMBER for word in self.words if word]
        patterns = self.when_large or as_keys
        return not patterns or any(re.search(pattern, text) for pattern in patterns)


FORMATS = (
    Format("python", CODE_SUFFIXES, ("",)),
    Format("torcheasyrec", PROTOTEXT_SUFFIXES, ("feature_configs",), joins=()),
    Format("easyrec", PROTOTEXT_SUFFIXES, ("feature_config",), joins=()),
    Format("keras", YAML_SUFFIXES, ("class_name",), joins=(), when_large=(r"class_name\W+\w*Embedding",)),
    Format("tf_ranking", YAML_SUFFIXES, ("vocab_sizes",), joins=()),
    Format("hugectr", (".json",), ("sparse_embedding_hparam",), joins=()),
    Format(
        "fuxictr",
        YAML_SUFFIXES,
        ("dataset_id", "feature_cols", "tuner_space", "data_root"),
        joins_afar=("tuner_space",),
    ),
    Format("fuxictr", (".yaml",), ("model_root", "embedding_dim"), in_path="model_config", joins_afar=()),
    Format("huggingface", (".json",), ("model_type",), joins_afar=(), when_large=('\n  "model_type": "',)),
    Format("native", YAML_SUFFIXES, pattern=_NATIVE_KEYS, joins=(), when_large=_LARGE_NATIVE),
    Format("records", YAML_SUFFIXES, ("",), joins=_RECORDS_JOIN),  # its words may be in a joined file
)
# A config of any format may also name classes of the project, whose tables are further models.
_TARGETS = Format("python.targets", YAML_SUFFIXES, ("_target_", "class_path", "defaults"))


class ScopedLayout(NamedTuple):
    layout: Layout
    takes: Callable[[str], bool | None] | None  # whether its `files`, if it has any, match a path


class NoModel(Exception):
    def __init__(self, cause: Unreadable | None = None) -> None:
        self.cause = cause  # why the file could not even be parsed


def read_file(path: str, store: Store, layouts: Sequence[ScopedLayout] = ()) -> list[Model]:
    """The models in a file; a broken one carries its problems. Raises NoModel or OSError."""
    try:
        source = store.source(path)
    except Unreadable as error:
        return [_broken(error, error.problem.span.source, layouts)]
    try:
        models: list[Model] | None = next(
            filter(None, (reader.read(source, store) for reader in _readers(source, layouts))), None
        )
        if source.suffix in _TARGETS.suffixes and _TARGETS.may_read(source):
            models = [*(models or ()), *_reader(_TARGETS).read(source, store)]
    except OnlyAPart:
        raise NoModel from None
    except Unreadable as error:
        return [_broken(error, source, layouts)]
    if not models:
        raise NoModel
    if any(map(has_directives, {source, *(each for model in models for each in sources_of(model))})):
        from embedlint.readers.supplied import supply_from_comments

        supply_from_comments(models, store)
    for model in models:
        check_values(model)
    return models


def reach_of(store: Store, path: str) -> int:
    """How far off a file may be, and still bear on the models that start at this config. It parses nothing."""
    try:
        source = store.source(path)
    except (OSError, Unreadable):
        return ALONE
    if source.suffix in _TARGETS.suffixes and _TARGETS.may_read(source):
        return CODE
    formats = (known for known in FORMATS if source.suffix in known.suffixes)
    joining = [known for known in formats if _has_any(source, known.joins) and known.may_read(source)]
    return max((AFAR if _has_any(source, known.joins_afar) else NEARBY for known in joining), default=ALONE)


def _has_any(source: Source, words: tuple[str, ...]) -> bool:
    return any(word in source.text for word in words)


def _readers(source: Source, layouts: Sequence[ScopedLayout]) -> Iterator[Reader]:
    suffix = source.suffix if source.suffix in SUFFIXES else YAML_SUFFIXES[0]
    if layouts and suffix not in CODE_SUFFIXES:
        from embedlint.readers.layouts import LayoutReader

        yield LayoutReader(layouts)
    for known in FORMATS:
        if suffix in known.suffixes and known.may_read(source):
            yield _reader(known)


def _reader(known: Format) -> Reader:
    return cast(Reader, import_module(f"embedlint.readers.{known.module}"))


def _broken(error: Unreadable, source: Source, layouts: Sequence[ScopedLayout]) -> Model:
    problem = error.problem
    in_joined_file = problem.span.source is not source
    if not in_joined_file and not any(reader.resembles(source.text) for reader in _readers(source, layouts)):
        raise NoModel(error)
    return Model(problem.span, problems=[problem])
