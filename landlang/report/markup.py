"""Writing HTML and XML in which users' text stays text."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def plain(text: str) -> str:
    """Replace each control character by a space. XML allows not even an escape for them."""
    return NOT_IN_XML.sub(" ", text)


def templates_of(package: str) -> Environment:
    """Return a package's templates. They escape every value that they write."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"plain": plain, "type_name": lambda value: type(value).__name__}
    return templates
