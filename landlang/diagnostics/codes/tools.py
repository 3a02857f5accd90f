"""Codes for problems that stop `landlang init` and `landlang fetch`."""

from landlang.diagnostics.diagnostic import Code


class ToolCode(Code):
    NO_MAPS = ("T001", "A folder has fewer than two maps with a year in their names.")
    IN_THE_WAY = ("T002", "A file that would be written exists already, with other content.")
    OUTSIDE_FOLDER = ("T003", "A download would be saved outside the study's folder, or be hidden.")
    UNAVAILABLE = ("T004", "A download is not available.")
    WRONG_CHECKSUM = ("T005", "A download does not have the hash that the study gives.")
