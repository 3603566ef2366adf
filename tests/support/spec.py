"""Checks values against the Bot API's specification, where this machine has it."""

import json

from tests.support.shared import SHARED

PATH = SHARED / "telegram-api" / "api.json"
SPEC = json.loads(PATH.read_text()) if PATH.exists() else None
PLAIN = {"Integer": int, "String": str, "Boolean": bool, "Float": float, "InputFile": bytes}


def call_problems(method, parameters, result):
    if SPEC is None:
        return []
    described = SPEC["methods"][method]
    return _field_problems(described.get("fields", []), parameters, method) + problems(
        result, described["returns"], f"{method}'s result"
    )


def problems(value, types, where):
    """Empty when the value is of one of the types."""
    if SPEC is None:
        return []
    found = [_type_problems(value, name, where) for name in types]
    return min(found, key=len)


def _type_problems(value, name, where):
    if name.startswith("Array of "):
        if not isinstance(value, list):
            return [f"{where} is no array"]
        return [
            p for item in value for p in problems(item, [name.removeprefix("Array of ")], where)
        ]
    if name in PLAIN:
        return [] if type(value) is PLAIN[name] else [f"{where} is no {name}: {value!r}"]
    described = SPEC["types"][name]
    if "subtypes" in described:
        return problems(value, described["subtypes"], where)
    if not isinstance(value, dict):
        return [f"{where} is no {name}"]
    return _field_problems(described.get("fields", []), value, where)


def _field_problems(fields, value, where):
    known = {field["name"]: field for field in fields}
    found = [f"{where} lacks {n}" for n, f in known.items() if f["required"] and n not in value]
    for name, item in value.items():
        if name in known:
            found += problems(item, known[name]["types"], f"{where}.{name}")
        else:
            found.append(f"{where} has no field {name}")
    return found
