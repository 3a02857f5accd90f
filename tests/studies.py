"""Small studies on synthetic maps of 1 km cells, so that a cell is a square kilometre."""

import numpy as np

from landlang import api
from landlang.layers.opening import open_landscape
from landlang.pipeline.feasibility import check_feasibility
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_fit import fit_model
from landlang.tasks.context import Context
from tests.gis import write_raster

NAMES = ("forest", "crop", "town", "water", "bare")
FOREST, CROP, TOWN, WATER, BARE = range(5)
OUTSIDE = 255


def row_of(*counts):
    """Return a map of one row, with so many cells of each class."""
    return np.repeat(np.arange(len(counts)), counts)[None]


def write_study(folder, maps, text, classes=3, layers=None, **grid):
    """`maps` holds class indices by year, and `layers` other rasters by name."""
    grid.setdefault("cell", 1000)
    lines = [f"class {NAMES[index]} {{ codes = [{index + 1}] }}" for index in range(classes)]
    for year, cells in maps.items():
        codes = np.where(cells == OUTSIDE, 0, cells + 1).astype(np.uint8)
        write_raster(folder / f"{year}.tif", codes, nodata=0, **grid)
        lines.append(f'map {year} = raster("{year}.tif")')
    for name, values in (layers or {}).items():
        write_raster(folder / f"{name}.tif", values, **grid)
    path = folder / "study.lus"
    path.write_text("\n".join([*lines, text]), "utf-8")
    return path


def written(results, scenario, years):
    """Return the class indices in the GeoTIFFs, as [year, row, column]."""
    return np.array([(results.map(scenario, year) - 1).filled(OUTSIDE) for year in years])


def faults(path):
    """Return the errors in the rules. The data is not checked."""
    with Context(path.parent / "cache", workers=1) as context:
        return check_feasibility(open_landscape(api.load(path)), context)


def _one_run(path, name):
    study = api.load(path)
    land = open_landscape(study)
    scenario = next(each for each in study.scenarios[::-1] if name in (None, each.name))
    fit = fit_model(land, scenario.model, scenario.start, study.seed)
    return Runs(land, scenario, scenario.model, [fit])


def audits(path, name=None):
    """Return how each rule fared."""
    with Context(path.parent / "cache") as context:
        return _one_run(path, name).rules(context)


def simulate(path, name=None, **settings):
    """Return the audited maps as [year, row, column], from the start map on, and the ledger."""
    runs = _one_run(path, name)
    simulation = runs.first
    with Context(settings.pop("cache", path.parent / "cache"), **settings) as context:
        context.run(runs.audits[0])
        maps = np.array([each.to_array() for each in simulation.maps(context).values()])
        return maps, simulation.ledger(context)


def totals(maps, classes=3):
    return np.stack([(maps == index).sum(axis=(-2, -1)) for index in range(classes)], axis=-1)


def evolving(seed, shape=(30, 40), classes=3, change=0.15):
    """Return two maps. In the later one, some cells have changed at random."""
    rng = np.random.default_rng(seed)
    blocks = rng.integers(0, classes, (-(-shape[0] // 5), -(-shape[1] // 5)))
    before = np.kron(blocks, np.ones((5, 5), int))[: shape[0], : shape[1]]
    drift = rng.dirichlet(np.ones(classes), classes).cumsum(axis=1)
    drawn = (rng.random(shape)[..., None] > drift[before]).sum(axis=-1).clip(max=classes - 1)
    return before, np.where(rng.random(shape) < change, drawn, before)


def patchy_maps(seed, count, shape=(150, 203), classes=4):
    """Return maps that change at random, the most in the east. Each has holes of its own."""
    rng = np.random.default_rng(seed)
    cells, maps = evolving(seed, shape, classes)[0], []
    for _ in range(count):
        changes = rng.random(shape) < np.linspace(0, 0.5, shape[1])
        cells = np.where(changes, rng.integers(0, classes, shape), cells)
        maps.append(np.where(rng.random(shape) < 0.03, OUTSIDE, cells).astype(np.uint8))
        maps[-1][:64, :70] = OUTSIDE
    return maps


def sprawling(shape=(40, 40)):
    """In ten years a tenth of the forest became crop, and a tenth of the crop town."""
    columns = np.broadcast_to(np.arange(shape[1]), shape)
    before = np.select([columns < shape[1] // 2, columns < shape[1] * 3 // 4], [FOREST, CROP], TOWN)
    after = before.copy()
    after[:, shape[1] // 2 - shape[1] // 20 : shape[1] // 2] = CROP
    after[:, shape[1] * 3 // 4 - shape[1] // 40 : shape[1] * 3 // 4] = TOWN
    return {2000: before, 2010: after}


def prepare_sprawl(folder):
    """Write the maps for a program in tests/programs."""
    write_study(folder, sprawling(), "").unlink()
