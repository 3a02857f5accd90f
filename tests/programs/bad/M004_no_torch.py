from tests.studies import prepare_sprawl as prepare  # noqa: F401


def patch(monkeypatch):
    monkeypatch.setattr("landlang.pipeline.training.requirements.find_spec", lambda name: None)
