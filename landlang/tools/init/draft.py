"""Joining the parts of a new study, from the layers that were found in a folder."""

from collections.abc import Iterator, Sequence

from landlang.tools.init.class_lines import ClassLines
from landlang.tools.init.folder import Folder
from landlang.tools.init.lines import StudyLine, comment, name_list
from landlang.tools.init.map_lines import MapLines
from landlang.tools.init.names import UniqueNames, quoted
from landlang.tools.init.placing import Placing
from landlang.tools.init.raster_lines import RasterLines
from landlang.tools.init.scan import ScannedLayer, leave_out
from landlang.tools.init.series import Series
from landlang.tools.init.vector_lines import VectorLayer, VectorLines

# So many names would push the study towards its limit of size.
MAX_LISTED = 2000


def draft(
    folder: Folder, series: Series, rasters: Sequence[ScannedLayer], vectors: list[VectorLayer]
) -> list[StudyLine]:
    """Return the lines of the study, before they are checked."""
    layers, names = list(series.maps.values()), UniqueNames()
    for layer, reason in series.dropped.items():
        leave_out(folder, layer, reason)
    others = [each for each in rasters if each not in layers and each not in series.dropped]
    mapped = {(each.names[0], each.options[:-1]) for each in layers if not each.raster}
    vectors = [each for each in vectors if (each.name, each.options) not in mapped]
    placing, classes = Placing(layers, others, folder), ClassLines(layers, others, folder)
    maps = MapLines(series, classes, placing)
    used = {year: series.maps[year] for year in maps.years}
    setting = used, classes.codes, folder, placing, names
    sections = [
        [
            StudyLine(
                "# Written by `landlang init` from the files' names and values. Check each guess."
            ),
            StudyLine(f"title = {quoted(folder.root.name)}"),
        ],
        list(classes.lines(names)),
        list(maps.lines()),
        [
            StudyLine("# Drivers help to predict where land changes. Rules can name zones."),
            *RasterLines(*setting).lines(others),
            *VectorLines(*setting).lines(vectors),
        ],
        list(map(StudyLine, _simulation(maps.years))),
    ]
    return [line for section in sections for line in (*section, StudyLine())]


def _simulation(years: list[int]) -> Iterator[str]:
    """Yield a hindcast if there are three maps or more, a trend, and an example of a policy."""
    *earlier, start, end = years
    if earlier:
        yield f"# Would the model have foreseen {end}, knowing only what was known in {start}?"
        yield from ("validate hindcast {", f"  period = {start} -> {end}", "}", "")
    yield f"# The change from {start} to {end} goes on."
    yield from ("scenario trend {", f"  until = {-(-(end + 10) // 5) * 5}", "}", "")
    yield "# For a policy, extend the trend with rules. Put your own names in these:"
    yield "# scenario policy extends trend {"
    yield "#   protect park"
    yield f"#   redline forest >= 0.95 * area(forest, {end})"
    yield "# }"


def unused_lines(unused: dict[str, list[str]]) -> list[str]:
    """Return the comments that list the files which the study does not name, by the reason."""
    lines = ["# The other files in this folder"] * bool(unused)
    for reason, names in unused.items():
        rest = [f"and {len(names) - MAX_LISTED:,} more"] * (len(names) > MAX_LISTED)
        lines += [*comment(f"Left out: {reason}."), *name_list([*names[:MAX_LISTED], *rest])]
    return lines
