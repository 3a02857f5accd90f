"""Opens a project in QGIS, with QGIS's own Python, and writes what it finds to a folder.

Each raster is rendered once from the project and once opened alone.
"""

import json
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QSize

path, out = sys.argv[1], Path(sys.argv[2])
application = QgsApplication([], False)
application.initQgis()
project = QgsProject.instance()
assert project.read(path), project.error()
root = project.layerTreeRoot()
grid = next(each for each in root.layerOrder() if isinstance(each, QgsRasterLayer))


# At one pixel a cell, rounding can move a row. So a small map gets three, of which one is read.
zoom = 3 if grid.width() < 2000 else 1


def render(layers, name):
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(project.crs())
    settings.setOutputSize(QSize(zoom * grid.width(), zoom * grid.height()))
    settings.setExtent(grid.extent())
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(out / f"{name}.png"))


found = []
for index, node in enumerate(root.findLayers()):
    layer = node.layer()
    is_raster = isinstance(layer, QgsRasterLayer)
    found.append(
        {
            "name": layer.name(),
            "source": layer.source(),
            "valid": layer.isValid(),
            "visible": node.isVisible(),
            "crs": layer.crs().authid(),
            "legend": [text for text, _ in layer.legendSymbologyItems()] if is_raster else None,
            "features": None if is_raster else [each["part"] for each in layer.getFeatures()],
        }
    )
    render([layer], index)
    if is_raster:
        render([alone := QgsRasterLayer(layer.source())], f"{index}-alone")
render(root.checkedLayers(), "opening")
(out / "layers.json").write_text(
    json.dumps({"crs": project.crs().authid(), "zoom": zoom, "layers": found})
)
project.clear()
