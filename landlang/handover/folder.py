"""Adding the files for QGIS and Excel to a run folder that has its maps and its tables."""

from pathlib import Path

from landlang.assess.summary import Summary
from landlang.handover.layer_tree import layer_tree
from landlang.handover.qgis import write_project
from landlang.handover.sheets import sheets
from landlang.handover.workbook import write_workbook
from landlang.handover.zones import ZoneShapes, write_zones
from landlang.layers.grid import Grid
from landlang.report.spreadsheet import write_csv


def hand_over(folder: Path, summary: Summary, grid: Grid, shapes: ZoneShapes) -> None:
    zones = write_zones(folder / "zones.gpkg", shapes, grid)
    write_project(folder, summary.title, grid, layer_tree(folder, summary, zones))
    found = list(sheets(folder, summary))
    (folder / "combined").mkdir()
    for sheet in found:
        write_csv(folder / sheet.file, sheet.header, sheet.rows)
    write_workbook(folder / "results.xlsx", summary, found)
