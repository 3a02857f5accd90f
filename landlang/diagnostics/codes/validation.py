"""Codes for problems that the audit or the scoring of a hindcast finds."""

from landlang.diagnostics.diagnostic import Code


class ValidationCode(Code):
    UNMET_EXPECTATION = ("V001", "An `expect` in a validation is not met.")
    LEAKED_ANSWER = (
        "V002",
        "A driver or a zone was made from the map that a hindcast is scored on.",
    )
    SUSPECT_DRIVER = ("V003", "A driver or a zone predicts a hindcast's change almost perfectly.")
    BROKEN_RULE = ("V004", "The audit found a map that breaks a rule. This is a bug in landlang.")
