"""Checking a policy's parameters against its class's annotations."""

import functools
import typing
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from wsn_gym.inputs.errors import InputError, describe, unknown


def check_parameters(cls: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for name, value in given.items():
        if name not in (known := cls.parameters()):
            raise unknown(f"parameter of {cls.__name__},", name, known)
        try:
            checked |= _validator(cls, name).validate_python({name: value})
        except ValidationError as error:
            raise InputError(describe(error, "parameter")) from None
    return checked


@functools.cache
def _validator(cls: Any, name: str) -> TypeAdapter[dict[str, Any]]:
    hint = typing.get_type_hints(cls, include_extras=True).get(name, Any)
    config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
    return TypeAdapter(dict[str, hint], config=config)  # type: ignore[valid-type]
