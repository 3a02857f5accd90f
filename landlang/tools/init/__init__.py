"""`landlang init`: writing a first study for a folder of maps.

`start` leads the work. `scan` reads the rasters, and `roles` guesses which of them are maps.
`polygons` and `vectors` do the same for vector layers. `legend` finds labels and colours for the
classes, and `draft` writes the text.
"""
