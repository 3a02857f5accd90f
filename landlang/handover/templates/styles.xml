{% macro raster(style) %}
<pipe>
  {% if style | type_name == "Palette" %}
  <rasterrenderer type="paletted" band="1" opacity="1" alphaBand="-1">
    <colorPalette>
      {% for value, key in style.keys %}
      <paletteEntry value="{{ value }}" color="{{ key.color }}" alpha="255" label="{{ key.label | plain }}"/>
      {% endfor %}
    </colorPalette>
  </rasterrenderer>
  {% else %}
  <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" alphaBand="-1">
    <rastershader>
      <colorrampshader colorRampType="DISCRETE" clip="0">
        {% for limit, key in style.keys %}
        <item value="{{ limit }}" color="{{ key.color }}" alpha="255" label="{{ key.label | plain }}"/>
        {% endfor %}
      </colorrampshader>
    </rastershader>
  </rasterrenderer>
  {% endif %}
</pipe>
{% endmacro %}

{% macro outline(style) %}
<renderer-v2 type="singleSymbol">
  <symbols>
    <symbol type="fill" name="0" alpha="1">
      {% for color, width in (("#ffffff", 0.8), (style.color, 0.4)) %}
      <layer class="SimpleLine" enabled="1">
        <Option type="Map">
          <Option name="line_color" type="QString" value="{{ color | rgb }},255"/>
          <Option name="line_width" type="QString" value="{{ width }}"/>
        </Option>
      </layer>
      {% endfor %}
    </symbol>
  </symbols>
</renderer-v2>
{% if style.labelled %}
<labeling type="simple">
  <settings>
    <text-style fieldName="part" fontSize="9" textColor="{{ style.color | rgb }},255" textOpacity="1">
      <text-buffer bufferDraw="1" bufferSize="0.8" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="1"/>
    </text-style>
    <placement placement="4"/>
    <rendering drawLabels="1"/>
  </settings>
</labeling>
{% endif %}
{% endmacro %}
