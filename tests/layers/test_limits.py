import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import rasterio
from affine import Affine

from landlang.layers.derive import partition, spatial_tasks
from landlang.layers.read import grid_choice, raster_address, raster_file
from landlang.layers.tables import sheet, workbook
from landlang.syntax import limits
from tests import gis

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
from landlang.cli.main import main
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_small_file_that_claims_a_vast_grid_is_refused_under_a_memory_cap(tmp_path):
    place = Affine(1, 0, gis.WEST, 0, -1, gis.NORTH)
    options = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    rasterio.open(
        tmp_path / "map.tif", "w", "GTiff", 150_000, 150_000, 1, gis.CRS, place, "uint8", **options
    ).close()
    (tmp_path / "s.lus").write_text('class a { codes = [1] }\nmap 2000 = raster("map.tif")')
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, "check", tmp_path / "s.lus"],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 1
    assert "D012: the grid would have 150,000 x 150,000 cells" in done.stderr


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    stated = {int(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*", page)}
    of_study = [value for name, value in vars(limits).items() if name.isupper()]
    of_data = [
        *(
            grid_choice.MAX_SIDE,
            grid_choice.MAX_CELLS,
            partition.MAX_PARTS,
            spatial_tasks.MAX_RADIUS,
        ),
        *(raster_file.MAX_SOURCE_SIDE, raster_address.MAX_VRT_DEPTH),
        *(sheet.MAX_BYTES, workbook.MAX_UNPACKED),
    ]
    assert {*of_study, *of_data} <= stated
