"""`landlang init`: writing a first study for a folder of maps.

A name only suggests what a file is, so each guess is tested against the file's values.

`start` leads the work. `folder` lists the files, `scan` reads the rasters and `mosaics` joins their
tiles. `series` chooses the maps, with the help of `words`, `years` and `likeness`, and `polygons`
offers vector maps. `map_lines`, `class_lines`, `raster_lines` and `vector_lines` each write a part
of the study, `draft` joins the parts, and `trial` leaves out each line that would fail.
"""
