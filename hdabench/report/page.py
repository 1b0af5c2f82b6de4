"""A report as one HTML page that needs no other file, script or connection."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from hdabench.report.blocks import Block
from hdabench.report.document import TITLE

WIDTH = 150

_environment = Environment(
    loader=PackageLoader("hdabench.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters["kind"] = lambda block: type(block).__name__
_environment.filters["base64"] = lambda data: b64encode(data).decode()


def to_html(blocks: Sequence[Block]) -> str:
    return _environment.get_template("report.html").render(blocks=blocks, title=TITLE, width=WIDTH)
