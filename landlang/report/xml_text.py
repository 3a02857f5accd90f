"""Users' text, as an XML file can hold it."""

import re

NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def plain(text: str) -> str:
    """Replace each control character by a space. Not even an escape is allowed for them."""
    return NOT_IN_XML.sub(" ", text)
