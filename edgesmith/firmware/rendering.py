"""The templates. Text from a model or a user reaches them only through the `literal` and `comment` filters."""

from functools import cache

import jinja2

from edgesmith.compiler import ctext
from edgesmith.compiler.graph import Tensor


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("edgesmith.firmware"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "array": ctext.array,
        "braces": ctext.braces,
        "comment": ctext.comment,
        "continued": lambda text: text.replace("\n", " \\\n"),
        "describe": _describe,
        "literal": ctext.string_literal,
        "real": lambda value: ctext.number(float(value)),
        "type_name": ctext.type_name,
    }
    return environment


def _describe(tensor: Tensor) -> str:
    shape = "".join(f"[{length}]" for length in tensor.shape)
    quantization = f", scale {tensor.scale:.7g}, zero point {tensor.zero_point}" if tensor.scales else ""
    return ctext.type_name(tensor.dtype) + shape + quantization
