"""Real worker processes on this machine's loopback, over a map of several tiles."""

import contextlib
import os
import threading
from collections import Counter

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

import landlang
from landlang.pipeline.scenarios import simulation
from landlang.tasks import cluster
from landlang.tasks.progress import ProgressListener
from tests.studies import evolving, write_study

STUDY = """
zone north = raster("north.tif") == 1
model quick {
  learner regression = logistic()
  fuse = regression
  allocate = cars()
}
scenario green {
  model = quick, until = 2013, runs = 2
  cap town <= area(town) in north
}"""


def maps(results):
    return {path.name: path.read_bytes() for path in results.folder.rglob("*.tif")}


class Saboteur(ProgressListener):
    """Kills one worker once the cluster has begun to predict, and notes who is listening."""

    def __init__(self):
        self.killed, self.hosts = [], set()

    def task(self, task):
        if task.phase == "predict" and not self.killed:
            processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
            sockets = {p: p.net_connections() for p in processes if p.status() != "zombie"}
            self.hosts = {each.laddr.ip for found in sockets.values() for each in found}
            self.killed.append([p for p in processes[1:] if sockets.get(p)][-1])
            threading.Timer(0.05, self.killed[0].kill).start()
        return super().task(task)


def test_workers_memory_and_a_cluster_that_loses_a_worker_change_no_byte(tmp_path):
    pytest.importorskip("distributed")
    before, after = evolving(0, (530, 520), change=0.03)
    north = (np.arange(530) < 200)[:, None] * np.ones(520, int)
    study = write_study(
        tmp_path, {2008: before, 2010: after}, STUDY, layers={"north": north}, cell=30
    )
    saboteur = Saboteur()
    settings = {
        "frugal": {"workers": 1, "memory": 100_000_000},
        "ample": {"workers": 3},
        "cluster": {"workers": 2, "cluster": "local", "listener": saboteur},
    }
    # The cluster's workers give BLAS one thread, so these runs also compare one with two.
    with threadpool_limits(2, user_api="blas"):
        frugal, ample, spread = (
            maps(landlang.run(study, out=tmp_path / name, cache=tmp_path / f"{name}-cache", **each))
            for name, each in settings.items()
        )
    assert "2013.tif" in frugal
    assert frugal == ample == spread
    assert not saboteur.killed[0].is_running()
    assert saboteur.hosts == {"127.0.0.1"}


def test_one_simulation_is_spread_by_tiles_and_survives_a_lost_worker(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    import dask

    before, after = evolving(0, (530, 520), change=0.03)
    north = (np.arange(530) < 200)[:, None] * np.ones(520, int)
    text = """
    zone north = raster("north.tif") == 1
    model quick { learner regression = logistic(), fuse = regression, allocate = calibrated() }
    scenario green { model = quick, until = 2014, cap town <= area(town) in north }"""
    study = write_study(
        tmp_path, {2008: before, 2010: after}, text, layers={"north": north}, cell=30
    )
    alone = maps(landlang.run(study, out=tmp_path / "alone", cache=tmp_path / "alone-cache"))
    send, workers, killed = cluster._map, Counter(), []

    def spied(client, function, items):
        def noted(item):
            result = function(item)
            # A worker dies once, in the middle of a step, after it has written its tile.
            with contextlib.suppress(FileNotFoundError):
                (tmp_path / "doomed").unlink()
                psutil.Process().kill()
            return os.getpid(), result

        client.wait_for_workers(2)  # The lost one is replaced, but that may take a while.
        name = getattr(function, "func", function).__qualname__
        if name == "_move_changed" and not killed:
            killed.append((tmp_path / "doomed").touch())
        for worker, result in send(client, noted, items):
            workers[worker] += name == "TileScorer.screened"
            yield result

    monkeypatch.setattr(simulation, "SMALL_GRID", 0)
    monkeypatch.setattr(cluster, "_map", spied)
    # Dask may try to reach the dead worker, by default for 30 seconds.
    with dask.config.set({"distributed.comm.timeouts.connect": "5s"}):
        spread = landlang.run(study, out=tmp_path / "spread", workers=2, cluster="local")
    assert maps(spread) == alone
    assert killed
    assert not (tmp_path / "doomed").exists()
    assert os.getpid() not in workers
    assert len(+workers) >= 2
