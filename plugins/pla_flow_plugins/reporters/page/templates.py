"""Fills the HTML templates. Every value is escaped, so the user's words stay text."""

from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape


def filled(template: str, **values: Any) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["grouped"] = "{:,}".format
    environment.filters["breakable"] = _breakable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(**values)


def _breakable(name: str) -> Markup:
    """Let a long name such as `card_not_working` go to the next line between its words."""
    return escape(name).replace("_", Markup("_<wbr>"))
