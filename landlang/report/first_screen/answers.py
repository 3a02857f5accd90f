"""The four questions."""

from landlang.assess.summary import Summary
from landlang.report.blocks import Answer
from landlang.report.first_screen import certainty, future, policies, trust
from landlang.study.study import Study


def answers(study: Study, summary: Summary) -> list[Answer]:
    """Return an answer to each question that the study bears on."""
    ranged = any(each.ranges for each in summary.scenarios.values())
    found = [
        Answer("What happens?", "future", list(future.statements(study, summary))),
        Answer("What does each policy change?", "policies", list(policies.statements(summary))),
        Answer(
            "How sure is this?",
            "certainty" if ranged else "methods",
            list(certainty.statements(study, summary)),
        ),
        Answer(
            "Has the model earned trust?",
            "trust" if summary.validation else "methods",
            list(trust.statements(study, summary)),
        ),
    ]
    return [each for each in found if each.statements]
