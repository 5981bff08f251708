"""Typed answers. A route that returns `Json[X]` gets its OpenAPI schema from the record `X`."""

import ast
import inspect
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import cache, partial
from itertools import chain, pairwise
from types import NoneType, UnionType
from typing import (
    Any,
    Generic,
    Literal,
    NamedTuple,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, create_model

from agent.plain import Spread, keys_of, to_json

_T = TypeVar("_T")


class _Field(NamedTuple):
    key: str
    type: Any
    always: bool
    source: tuple[Any, str]  # The class and the attribute that it is read from.


class Json(Response, Generic[_T]):
    media_type = "application/json"

    def __init__(self, content: _T, status_code: int = 200) -> None:
        super().__init__(to_json(content), status_code)


class Router(APIRouter):
    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if get_origin(returned := get_type_hints(endpoint)["return"]) is Json:
            options["response_model"] = shape(get_args(returned)[0])
        super().add_api_route(path, endpoint, **options)


def shape(hint: Any, item: Any = None) -> Any:
    """Return a type with a model in place of each record, and `item` for its type variable."""
    origin, parts = get_origin(hint), get_args(hint)
    if isinstance(hint, TypeVar):
        return shape(item)
    if is_dataclass(hint) or is_typeddict(hint) or hasattr(origin or hint, "_fields"):
        return _model(hint)
    if origin in (None, Literal):
        return hint
    return (Union if origin is UnionType else origin)[tuple(shape(one, item) for one in parts)]


@cache
def _model(record: Any) -> type[BaseModel]:
    fields: dict[str, Any] = {
        key: (hint, Field(... if always else None, json_schema_extra=partial(_describe, *source)))
        for key, hint, always, source in _fields(record)
    }
    name = "".join(one.__name__ for one in (*get_args(record), record))
    return create_model(name, __module__=record.__module__, **fields)


def _fields(record: Any) -> Iterator[_Field]:
    owner, item = get_origin(record) or record, next(iter(get_args(record)), None)
    for key in keys_of(owner):
        is_union = get_origin(key.type) in (Union, UnionType)
        members = [one for one in get_args(key.type) if one is not NoneType and is_union]
        inner = next(iter(members), key.type)
        if isinstance(key.mark, Spread):
            for name, attribute in key.mark.attributes.items():
                own = _type_of(inner, attribute)
                yield _Field(name, shape(own | None if is_union else own), True, (inner, attribute))
        elif key.mark == "flat":
            for one in chain.from_iterable(map(_fields, members or [inner])):
                yield one._replace(always=one.always and not is_union)
        else:
            always = key.mark != "if any"
            yield _Field(key.name, shape(key.type, item), always, (owner, key.attribute))


def _type_of(record: type, attribute: str) -> Any:
    if isinstance(member := getattr(record, attribute, None), property):
        return get_type_hints(member.fget)["return"]
    return get_type_hints(record)[attribute]


def _describe(owner: type, attribute: str, schema: dict[str, Any]) -> None:
    schema.pop("default", None)
    if said := _docstrings(owner).get(attribute):
        schema["description"] = said


@cache
def _docstrings(record: type) -> dict[str, str | None]:
    [definition] = ast.parse(inspect.getsource(record)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for one, after in pairwise([*definition.body, None]):
        match one, after:
            case ast.FunctionDef() as method, _:
                found[method.name] = ast.get_docstring(method)
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(said))):
                found[name] = said
    return found
