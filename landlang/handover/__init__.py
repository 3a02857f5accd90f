"""The files for other programs: a QGIS project, the zones as polygons, and a workbook."""
