"""Typed records as JSON, and back. Results, findings and scores all travel and are stored in this one way."""

import math
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self, cast, get_args, get_type_hints

import msgspec

ALWAYS = {"always": True}
"""Marks a field that is written even when it is empty."""
BESIDE = {"beside": True}
"""Marks a field that holds a group of fields, which in JSON stand beside the record's own."""


@dataclass(frozen=True)
class Record:
    """A dataclass whose JSON leaves out the fields that were not set."""

    BASIC_FIELDS: ClassVar[tuple[str, ...]] = ()

    unknown: dict[str, Any] = field(default_factory=dict, kw_only=True, repr=False)
    """Fields that a later release or another tool wrote. They are kept, and written again."""

    @property
    def extra(self) -> dict[str, Any]:
        """Every field but the basic ones, as the JSON has them."""
        return {name: value for name, value in self.to_json().items() if name not in self.BASIC_FIELDS}

    def to_json(self) -> dict[str, Any]:
        return _fields_as_json(self) | plain(self.unknown)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Raises TypeError if a field is missing or has the wrong type."""
        own, kind = dict(data), cast(type, cls)
        for name, group in _groups(kind).items():
            if members := {each.name: own.pop(each.name) for each in fields(group) if each.name in own}:
                own[name] = members
        unknown = {name: own.pop(name) for name in own.keys() - _names(kind)}
        try:
            record = msgspec.convert(own, cls)
        except msgspec.ValidationError as error:
            raise TypeError(str(error)) from error
        return replace(record, unknown=dict(sorted(unknown.items()))) if unknown else record


def plain(value: Any) -> Any:
    """The value in JSON's own types, which have no arrays, no NaN and no infinity."""
    if type(value) in (str, int):
        return value
    if isinstance(value, float):
        return round(float(value), 6) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Record):
        return value.to_json()
    if is_dataclass(value):
        return _fields_as_json(value)
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def _fields_as_json(record: Any) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for each in fields(record):
        value = getattr(record, each.name)
        if each.name == "unknown" or _is_unset(each, value):
            continue
        if each.metadata == BESIDE:
            data |= plain(value)
        else:
            data[each.name] = plain(value)
    return data


def _is_unset(each: Field[Any], value: Any) -> bool:
    is_optional_collection = each.default_factory is not MISSING and each.metadata != ALWAYS
    return value is None or (is_optional_collection and not value)


@cache
def _names(cls: Any) -> set[str]:
    return {each.name for each in fields(cls)} - {"unknown"}


@cache
def _groups(cls: Any) -> dict[str, type]:
    """The class of each field that is marked `BESIDE`, and so is declared as `Group | None`."""
    hints = get_type_hints(cls)
    return {each.name: get_args(hints[each.name])[0] for each in fields(cls) if each.metadata == BESIDE}
