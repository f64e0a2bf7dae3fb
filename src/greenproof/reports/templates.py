"""What the HTML pages share. Each is one file, with no script and no network, and extends base.html."""

import jinja2
from markupsafe import Markup

from greenproof.model.text import printable


def environment() -> jinja2.Environment:
    """Templates are named by their paths in the package."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader("greenproof", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_safe,
    )


def _safe(value: object) -> object:
    """Escaping alone would let a direction override reorder the code on the page."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
