"""Turns Python annotations into TypeScript types, for values as `wire.pack` sends them."""

import json
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import BaseModel

from nablab_engine import Recipe

SIMPLE = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    bytes: "string",  # in Base64
    NoneType: "null",
    None: "null",
    Any: "unknown",
    object: "unknown",
    np.ndarray: "NumberArray",
    Path: "Blob",
    Recipe: "Record<string, unknown>",  # the page only passes recipes on
}


class Declarations(dict[type, str]):
    """The declaration of each class that has been met so far."""

    def __init__(self, may_overflow: set[str]) -> None:
        """The numbers in the `may_overflow` fields, which are named as `Class.field`, can also be null."""
        self._may_overflow = may_overflow

    def type_of(self, hint: Any) -> str:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if origin is Annotated:
            # A text or a class beside the type says what the page really gets.
            given = next((note for note in arguments[1:] if isinstance(note, str | type)), arguments[0])
            return given if isinstance(given, str) else self.type_of(given)
        if origin in SIMPLE:
            return SIMPLE[origin]
        if origin is Literal:
            return " | ".join(map(json.dumps, arguments))
        types = [self.type_of(argument) for argument in arguments if argument is not ...]
        if origin in (Union, UnionType, NotRequired):
            return " | ".join(dict.fromkeys(types))
        if origin in (list, set) or ... in arguments:
            return f"({types[0]})[]" if " " in types[0] else f"{types[0]}[]"
        if origin is tuple:
            return f"[{', '.join(types)}]"
        if origin is dict:
            return f"Record<{', '.join(types)}>"
        return self._declare(hint)

    def _declare(self, kind: type) -> str:
        if kind not in self:
            if any(other.__name__ == kind.__name__ for other in self):
                raise TypeError(f"two classes that the page sees are named {kind.__name__}")
            self[kind] = ""  # a class may refer to itself
            if issubclass(kind, tuple):
                body = f"[{', '.join(self.fields_of(kind))}]"
            else:
                body = "{\n" + "".join(f"  {field};\n" for field in self.fields_of(kind)) + "}"
            self[kind] = f"type {kind.__name__} = {body};"
        return kind.__name__

    def fields_of(self, kind: type, is_sent: bool = False) -> list[str]:
        """In a message that the page sends, a field that has a default may be left out."""
        hints = get_type_hints(kind, include_extras=True)
        optional = set(getattr(kind, "__optional_keys__", ()))
        if issubclass(kind, BaseModel):
            hints = {name: hints[name] for name in kind.model_fields}
            optional = {name for name, field in kind.model_fields.items() if is_sent and not field.is_required()}
        elif not hints:
            raise TypeError(f"{kind} has no type on the page")
        fields = []
        for name, hint in hints.items():
            text = self.type_of(hint)
            if f"{kind.__name__}.{name}" in self._may_overflow:
                text = text.replace("number", "MayOverflow")
            fields.append(f"{name}{'?' * (name in optional)}: {text}")
        return fields
