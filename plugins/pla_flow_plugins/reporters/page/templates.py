"""Fills the HTML templates. Every value is escaped, so the user's words stay text."""

from pathlib import Path
from typing import Any

import jinja2


def filled(template: str, **values: Any) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(**values)
