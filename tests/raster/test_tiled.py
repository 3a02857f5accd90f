import numpy as np
import pytest

from landlang.raster import tile_file
from landlang.raster.tiled import TiledRaster, tiles


@pytest.mark.parametrize("most", [1, 254, 255, 32_766, 32_767, 1e9])
@pytest.mark.parametrize(("dtype", "shift"), [("u4", 0), ("f4", 0), ("f4", -3), ("f4", 0.5)])
@pytest.mark.parametrize("packed", [False, True])
def test_a_raster_on_disk_gives_back_any_window_exactly(most, dtype, shift, packed, tmp_path):
    rng = np.random.default_rng(0)
    values = (np.minimum(rng.integers(0, 2 * most, (600, 530)), most) + shift).astype(dtype)
    fill = np.nan if dtype == "f4" else 0
    values[512:, 512:] = values[::7, ::5] = fill
    raster = TiledRaster.create(tmp_path, values.shape, dtype, fill, packed=packed)
    for tile in tiles(values.shape):
        raster.put(tile, values[tile.slices])
    padded = np.pad(values, 20, constant_values=fill)
    opened = TiledRaster.open(tmp_path)
    np.testing.assert_array_equal(opened.window(-20, -20, 640, 570), padded)
    np.testing.assert_array_equal(opened.window(500, 3, 30, 520), values[500:530, 3:523])
    assert len(opened.tiles()) == 3


@pytest.mark.parametrize("shape", [(1, 1), (513, 514), (79, 600)])
def test_packed_bands_are_exact_at_any_size_of_tile(shape, tmp_path):
    values = np.random.default_rng(0).integers(1, 1 << 16, (3, *shape), np.uint16)
    raster = TiledRaster.create(tmp_path, shape, np.uint16, 0, 3, packed=True)
    for tile in tiles(shape):
        raster.put(tile, values[:, *tile.slices])
    assert (TiledRaster.open(tmp_path).to_array() == values).all()


def test_a_smooth_layer_is_packed_into_a_small_part_of_its_size(tmp_path):
    rows, cols = np.indices((512, 512))
    values = np.round(900 + 300 * np.sin(rows / 90) * np.cos(cols / 70)).astype(np.float32)
    TiledRaster.create(tmp_path, values.shape, "f4", np.nan, packed=True).put(
        *tiles((512, 512)), values
    )
    assert (tmp_path / "0_0.tile").stat().st_size < values.nbytes / 8


def test_a_tile_that_is_not_written_whole_keeps_its_old_values(tmp_path, monkeypatch):
    raster, [tile] = TiledRaster.create(tmp_path, (4, 4), "u1", 0, packed=True), tiles((4, 4))
    raster.put(tile, np.full((4, 4), 1))
    monkeypatch.setattr(tile_file, "_packed", lambda values: [b"\1", None])
    with pytest.raises(TypeError):
        raster.put(tile, np.full((4, 4), 2))
    assert (raster.get(tile) == 1).all()
