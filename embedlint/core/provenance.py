"""The files that a model is written in."""

from embedlint.core.model import Model, Value, feature_fields, table_fields
from embedlint.core.source import Source


def sources_of(model: Model) -> list[Source]:
    """A model's home file, and the files in which its tables, their values and its problems are written."""
    if model.native:
        return [model.span.source]
    spans = [model.span, *(problem.span for problem in model.problems)]
    for parts, fields in ((model.tables, table_fields), (model.features, feature_fields)):
        for part in parts:
            spans.append(part.span)
            for value in fields(part):
                if type(value) is Value and value.span:
                    spans += value.span, value.span.origin or value.span, *value.via
    return list(dict.fromkeys(span.source for span in spans))
