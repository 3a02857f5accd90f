"""Reading raster and vector files, and putting them on the study's grid."""
