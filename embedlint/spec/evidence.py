"""The evidence file: aggregates of real data and trained weights, with never an id, a string or a vector from them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Natural = Annotated[int, Field(ge=0, le=2**128)]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class MeasuredFeature(_Stored):
    samples: Natural
    max_k: Natural
    """The largest bag."""
    rows_needed: Natural | None = None
    """Rows that the largest integer id needs; null for string ids."""
    negative_ids: bool = False
    repeats: bool = True
    """Whether any bag held an id twice."""
    estimated_bits: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """An upper estimate of a lookup's entropy, weights included."""
    n: Natural | None = None
    """As declared when it was measured; the estimate holds only for that n and t."""
    t: Natural | None = None


class TrainedTable(_Stored):
    rows: Natural
    d: Natural
    rank: Annotated[int, Field(ge=1, le=2**128)] | None = None
    """Null where the weights cannot show one."""


class Evidence(_Stored):
    version: Literal[1]
    features: dict[str, MeasuredFeature] = {}
    tables: dict[str, TrainedTable] = {}
