{% import "styles.xml" as styles %}
<?xml version="1.0" encoding="UTF-8"?>
<qgis version="3.22.0" styleCategories="Symbology">
{{ styles.raster(layer.style) }}</qgis>
