import numpy as np
import pytest
import rasterio
from affine import Affine
from numpy.testing import assert_array_equal

from landlang.layers.grid import Grid
from landlang.layers.write import write_classes, write_raster
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.study.study import LandClass
from tests import gis


def grid(shape):
    return Grid(
        shape, Affine(30, 0, gis.WEST, 0, -30, gis.NORTH), rasterio.CRS.from_string(gis.CRS)
    )


def classes(codes):
    return [LandClass(name=f"c{c}", codes=(c,), label=f"林 <{c}>", color="#1b7837") for c in codes]


def test_a_class_map_is_a_cog_with_its_legend(tmp_path, rng):
    values = rng.integers(0, 2, (600, 1100), np.uint8)
    values[:, 512:1024] = OUTSIDE
    for name in ("a.tif", "b.tif"):
        write_classes(
            tmp_path / name, TiledRaster.of(values), grid(values.shape), classes([10, 40])
        )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tif", "b.tif"]
    assert (tmp_path / "a.tif").read_bytes() == (tmp_path / "b.tif").read_bytes()
    with rasterio.open(tmp_path / "a.tif") as file:
        assert_array_equal(file.read(1), np.where(values == OUTSIDE, 255, 10 + 30 * values))
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert (file.nodata, file.crs, file.transform) == (255, gis.CRS, grid((1, 1)).transform)
        assert file.colormap(1)[40] == (0x1B, 0x78, 0x37, 255)
        assert file.tags(1)["CLASS_10"] == "林 <10>"
        assert file.overviews(1) == [2, 4]
        for shape in ((300, 550), (150, 275)):
            small = file.read(1, out_shape=shape)
            assert set(np.unique(small)) == {10, 40, 255}
            assert (small[:, shape[1] // 2] == 255).all()


@pytest.mark.parametrize("codes", [[0, 255], [1, 523], [-5, 3], [1, 420_102_001]])
def test_nodata_is_never_a_class(tmp_path, codes):
    raster = TiledRaster.of(np.array([[0, 1, OUTSIDE]], np.uint8))
    write_classes(tmp_path / "a.tif", raster, grid((1, 3)), classes(codes))
    with rasterio.open(tmp_path / "a.tif") as file:
        assert file.read(1, masked=True).tolist() == [[*codes, None]]


def test_a_tile_that_is_not_stored_is_converted_too(tmp_path):
    stack = TiledRaster((2, 2), np.uint16, 0, bands=3)
    options = {"nodata": np.nan, "dtype": "float32", "convert": lambda values: values[1] + 0.5}
    write_raster(tmp_path / "a.tif", stack, Grid((2, 2), Affine.scale(2, -2)), **options)
    assert gis.read_raster(tmp_path / "a.tif").tolist() == [[0.5, 0.5]] * 2


@pytest.mark.parametrize("lost", [20, 3000])
def test_a_file_cut_short_by_a_full_disk_is_an_error(lost, tmp_path, monkeypatch):
    copy = rasterio.shutil.copy

    def cut_short(source, path, **options):
        copy(source, path, **options)
        path.write_bytes(path.read_bytes()[:-lost])

    monkeypatch.setattr(rasterio.shutil, "copy", cut_short)
    raster = TiledRaster.of(np.random.default_rng(0).integers(0, 9, (600, 600), np.uint8))
    with pytest.raises(OSError, match="cannot write"):
        write_raster(tmp_path / "x.tif", raster, grid(raster.shape), nodata=255, dtype="uint8")
