"""Keeping the folders of the author's machine out of what is sent to a client."""

import re
from typing import Any

from landlang.assess.summary import Summary

# A quoted path that starts outside the study's folder, up to the name of its file.
OUTSIDE_FOLDERS = re.compile(r'"(?:[A-Za-z]:|~|\.\.)?[/\\][^"]*[/\\](?=[^"/\\]+")')


def without_folders(text: str) -> str:
    """Shorten the paths in a rule, or in the expression that a zone with no name goes by."""
    return OUTSIDE_FOLDERS.sub('"…/', text)


def for_clients(summary: Summary) -> Summary:
    return Summary.model_validate(_shortened(summary.model_dump()))


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    return without_folders(value) if isinstance(value, str) else value
