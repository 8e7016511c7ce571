"""Whether a file's text is worth parsing. Every Python file goes through this, so it imports little."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from embedlint.core.files import NOTEBOOK_SUFFIX, PYTHON_SUFFIX
from embedlint.core.source import Source

SUFFIXES = (PYTHON_SUFFIX, NOTEBOOK_SUFFIX)
# The names that start a table, by the plain text that they begin with, which is far quicker to search for.
_BY_START = {
    "Embed": "Embed Embedding EmbeddingBag EmbeddingConfig EmbeddingBagConfig",
    "embedding_column": "embedding_column",
    "shared_embedding": "shared_embeddings shared_embedding_columns",
    "TableConfig": "TableConfig",
    "SparseFeat": "SparseFeat",
    "instantiate": "instantiate",
}
# These count only in a file that also has the other text.
_NEEDS = {"instantiate": "hydra.utils"}
TABLE_WORDS = frozenset(word for words in _BY_START.values() for word in words.split())
_PATTERNS = {
    start: re.compile(rf"{start}(?<!\w{start})(?:{'|'.join(word.removeprefix(start) for word in words.split())})\b")
    for start, words in _BY_START.items()
}
_CALLED = re.compile(r"(?:\.from_pretrained)?\s*\(|[ \t]+as[ \t]+\w")
_NAMED = re.compile(r"""(?:(?:\w[ \t]*=|["']:)[ \t]*|partial\(\s*|class[ \t]+\w+\(\s*)[\w.]*\Z""")
_REMARK = re.compile(r"[ \t]*(?:#|>>>)")
_CONTEXT = 120
ID_NAME = r"(?:\w+_)?(?:ids|tokens|users?|items?)|\w*(?:user|item|token|word|node|entity)_?(?:id|idx|index|indices)"
_ASSIGNED = re.compile(r"\b(\w++)[ \t]*=[ \t(\n]*[\w.]*\Z")
# Searching for each by itself is many times quicker than for any of them.
_VARIABLE_MAKERS = (r"Parameter\(", r"Variable\(", r"variable\(", r"add_weight\(")
_MAX_VARIABLES = 256  # of one file; each costs a search
_CONFIG_NAME = re.compile(r"(?i)(?:\w+_)?(?:config|configs|cfg|conf|args|opts?|options|h?params|hps?|settings|flags)")
_WITH_POSITIONS = r"(?:bert|BERT|gpt|GPT|bart|electra)[\w.-]*[\"']"  # a name of a model with a table of positions


def is_config_name(name: str) -> bool:
    return _CONFIG_NAME.fullmatch(name) is not None


def is_embedding_name(name: str) -> bool:
    return re.search(r"(?i)(?<!m)emb", name) is not None


def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def code_of(source: Source) -> str:
    """The text of a file, or of a notebook's code cells. Raises Unreadable."""
    if source.suffix != NOTEBOOK_SUFFIX:
        return source.text
    from embedlint.syntax.notebook import notebook_code

    return "".join(f"{cell.text}\n" for cell in notebook_code(source).cells)


def may_build_tables(text: str) -> bool:
    """Whether it calls a table's constructor or gives one another name."""
    for start, pattern in _PATTERNS.items():
        for found in pattern.finditer(text) if start in text and _NEEDS.get(start, "") in text else ():
            before = text[max(0, found.start() - _CONTEXT) : found.start()]
            if not _is_remark(text, found.start()) and (_CALLED.match(text, found.end()) or _NAMED.search(before)):
                return True
    return bool(local_table_words(text))


def local_table_words(text: str) -> frozenset[str]:
    """The names that lead to a table in this file, though they are too common to do so in every file."""
    return frozenset(word for sign, find in _LOCAL_WORDS.items() if sign in text for word in find(text))


def _is_remark(text: str, offset: int) -> bool:
    before = text[max(0, offset - _CONTEXT) : offset]
    return _REMARK.match(before, max(before.rfind("\n"), before.rfind("\r")) + 1) is not None


def _in_code(pattern: str, text: str) -> Iterator[str]:
    """The first group of each match that is not on a comment's line."""
    for found in re.finditer(pattern, text):
        if not _is_remark(text, found.start()):
            yield found[1]


def _lookups(text: str) -> Iterator[str]:
    for name in _in_code(r"(embedding_lookup(?:_sparse)?)\(", text):
        yield from (name, f"safe_{name}")


def _functional_lookups(text: str) -> Iterator[str]:
    return _in_code(r"(embedding(?:(?<=\bF\.embedding)|(?<=functional\.embedding))(?:_bag)?)\(", text)


def _gathered_variables(text: str) -> Iterator[str]:
    return _variables_that(r"gather\(\s*(?:params\s*=\s*)?(?:\w+\.)*(\w+)", text)


def _indexed_parameters(text: str) -> Iterator[str]:
    index = rf"\[(?:[\w.]+\.long\(\)|(?:\w+\.)*(?:{ID_NAME}))\]|\.index_select\("
    yield from _variables_that(r"index_select\(\s*(?:\w+\.)*(\w+)", text)
    for name in _variables(text):
        by_any_name = r"|\[[a-z_]\w*\]" if is_embedding_name(name) else ""
        if re.search(rf"{name}(?:{index}{by_any_name})", text):
            yield name


def _variables_that(use: str, text: str) -> Iterator[str]:
    used = set(_in_code(use, text))
    return (name for name in (_variables(text) if used else ()) if name in used)


def _variables(text: str) -> set[str]:
    """The names that are assigned a bare variable."""
    starts = sorted(found.start() for maker in _VARIABLE_MAKERS for found in re.finditer(maker, text))
    targets = (_ASSIGNED.search(text, max(0, start - _CONTEXT), start) for start in starts)
    return set(islice(dict.fromkeys(target[1] for target in targets if target), _MAX_VARIABLES))


def _transformers_calls(text: str) -> Iterator[str]:
    if not any(_in_code(r"(from|import)[ \t][\w., \t]{0,200}?\btransformers\b", text)):
        return
    for name in _in_code(r"\.(?<!self\.)(add_(?:special_)?tokens)\(", text):
        yield from (name, "from_pretrained")
    imports = " ".join(_in_code(r"from transformers[\w.]* import (\([^)]*\)|.*)", text))
    names = [*re.findall(r"\w+Config\b", imports), *_in_code(r"transformers\.(\w+Config)\(", text)]
    if names:
        from embedlint.spec.transformers import model_type_of

        yield from (name for name in names if model_type_of(name) and re.search(rf"{name}(?:\(| as )", text))
    yield from _in_code(r"\.(for_model)\(", text)
    if "from_pretrained" in text and re.search(_WITH_POSITIONS, text):
        yield from ("from_pretrained", "max_length") if "max_length" in text else ()


def _calls_of(names: str) -> Callable[[str], Iterator[str]]:
    return partial(_in_code, rf"({names})(?:\(| as )")


# Each finder runs only on a file that has the plain text beside it.
_LOCAL_WORDS: dict[str, Callable[[str], Iterator[str]]] = {
    "embedding_lookup": _lookups,
    ".embedding": _functional_lookups,
    "gather(": _gathered_variables,
    "Parameter(": _indexed_parameters,
    "transformers": _transformers_calls,
    "torch_rechub": _calls_of("SparseFeature|SequenceFeature"),
    "hugectr": _calls_of("SparseEmbedding|EmbeddingTableConfig"),
    "recommenders_addons": _calls_of("get_variable|Variable|(?:Basic|Squashed|FieldWise|HvdAllToAll)Embedding"),
}
