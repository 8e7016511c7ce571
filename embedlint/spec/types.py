"""Field types and the base class that the models share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from embedlint import memory
from embedlint.bound import MAX_K, MAX_N, MAX_T
from embedlint.dtypes import DTYPES, DType
from embedlint.spec import scalars

REFERENCE = {"type": "string", "pattern": r"\$\{|^\?\?\?$"}


def any_case(names: Any) -> dict[str, Any]:
    """An enum for completion, and a pattern for the other letter cases, which JSON Schema has no flag for."""
    patterns = ("".join(f"[{c.upper()}{c}]" if c.isalpha() else c for c in name) for name in names)
    return {
        "anyOf": [{"enum": list(names)}, {"type": "string", "pattern": rf"(^|\.)({'|'.join(patterns)})$"}, REFERENCE]
    }


def _number(minimum: int | None) -> WithJsonSchema:
    number = {"type": "number"} | ({} if minimum is None else {"minimum": minimum})
    return WithJsonSchema({"anyOf": [number, {"type": "string", "pattern": r"^\s*[+-]?\d"}, REFERENCE]})


_COUNT = BeforeValidator(scalars.count)
Rows = Annotated[int, Field(ge=1, le=MAX_N), _COUNT, _number(1)]
SpareRows = Annotated[int, Field(ge=0, le=MAX_N), _COUNT, _number(0)]
RowIndex = Annotated[int, Field(ge=-MAX_N, le=MAX_N), _COUNT, _number(None)]
Length = Annotated[int, Field(ge=1, le=MAX_K), _COUNT, _number(1)]
MeanLength = Annotated[int, Field(ge=1, le=MAX_K), BeforeValidator(scalars.mean_count), _number(0)]
WeightBits = Annotated[int, Field(ge=0, le=MAX_T), _COUNT, _number(0)]
Size = Annotated[int, PlainValidator(scalars.size), _number(0)]
Quantity = Annotated[float, PlainValidator(scalars.quantity), _number(0)]
Flag = Annotated[
    bool, WithJsonSchema({"anyOf": [{"type": "boolean"}, any_case(("true", "false", "yes", "no", "on", "off"))]})
]
Name = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Names = Annotated[list[Name], BeforeValidator(scalars.listed, json_schema_input_type=Name | list[Name])]
ElementType = Annotated[
    DType,
    PlainValidator(scalars.dtype),
    WithJsonSchema(
        {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "string", "pattern": r"^\d+$"}, any_case(DTYPES)]}
    ),
]
Pooling = Annotated[
    str, PlainValidator(scalars.pooling), WithJsonSchema(any_case((*scalars.POOLINGS, "avg", "average")))
]
Role = Annotated[str, PlainValidator(scalars.role), WithJsonSchema(any_case((*scalars.ROLES, "none")))]
Severity = Annotated[str, PlainValidator(scalars.severity), WithJsonSchema(any_case(scalars.SEVERITIES))]
BackendName = Annotated[str, PlainValidator(scalars.backend), WithJsonSchema(any_case(memory.BACKENDS))]
OptimizerName = Annotated[str, PlainValidator(scalars.optimizer), WithJsonSchema(any_case(memory.OPTIMIZERS))]


class Strict(BaseModel):
    """Keys are written with hyphens, and an unknown one is an error."""

    model_config = ConfigDict(
        extra="forbid", alias_generator=lambda name: name.replace("_", "-"), use_attribute_docstrings=True
    )
