from landlang.planner import feasibility
from landlang.planner.solver import exhaustive
from landlang.planner.solver.programme import Programme
from tests.studies import prepare_sprawl as prepare  # noqa: F401


def patch(monkeypatch):
    monkeypatch.setattr(Programme, "round_to_cells", lambda self: None)
    monkeypatch.setattr(feasibility, "plan_stepwise", lambda *_, eager: None)
    monkeypatch.setattr(exhaustive, "MAX_ARCS", 0)
