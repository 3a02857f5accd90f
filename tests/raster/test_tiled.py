import numpy as np
import pytest

from landlang.raster.tiled import TiledRaster, tiles


@pytest.mark.parametrize("most", [1, 254, 255, 32_766, 32_767, 1e9])
@pytest.mark.parametrize(("dtype", "shift"), [("u4", 0), ("f4", 0), ("f4", -3), ("f4", 0.5)])
def test_a_raster_on_disk_gives_back_any_window_exactly(most, dtype, shift, tmp_path):
    rng = np.random.default_rng(0)
    values = (np.minimum(rng.integers(0, 2 * most, (600, 530)), most) + shift).astype(dtype)
    fill = np.nan if dtype == "f4" else 0
    values[512:, 512:] = values[::7, ::5] = fill
    raster = TiledRaster.create(tmp_path, values.shape, dtype, fill)
    for tile in tiles(values.shape):
        raster.put(tile, values[tile.slices])
    padded = np.pad(values, 20, constant_values=fill)
    opened = TiledRaster.open(tmp_path)
    np.testing.assert_array_equal(opened.window(-20, -20, 640, 570), padded)
    np.testing.assert_array_equal(opened.window(500, 3, 30, 520), values[500:530, 3:523])
    assert len(opened.tiles()) == 3
