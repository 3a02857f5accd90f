"""Checking every rule against the finished maps.

Nothing here is shared with the planner or the allocators, so that a mistake of theirs is not
repeated: areas are recounted and limits evaluated again.
"""

from collections.abc import Mapping

import numpy as np

from landlang.assess.audit import limits
from landlang.assess.audit.judgement import RuleCheck, judge
from landlang.assess.audit.recount import Counts, recount
from landlang.diagnostics.codes.validation import Assessment
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.layers.landscape import Landscape
from landlang.layers.tables.allow import read_allow
from landlang.outcomes.areas import AreaCounter, TileSource
from landlang.outcomes.map_change import MapChange
from landlang.outcomes.zoning import Zoning
from landlang.raster.tiled import OUTSIDE, Tile, tiles
from landlang.study.expressions import Area
from landlang.study.rules import Allow, AreaBound, FlowCap, Prefer, Rule, Scale, Target
from landlang.study.study import SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.task import Task

REPORT_IT = "this is a fault in landlang, not in the study: please report it, with this study"


def audit_needs(land: Landscape, spec: SimulationSpec) -> list[Task]:
    zones = [Zoning(land, rule.zone, spec.start) for rule in spec.rules]
    return [
        land.map(spec.start),
        *(step for zoning in zones for step in zoning.steps),
        *limits.needs(land, spec.rules, spec.start),
    ]


def audit(
    land: Landscape, spec: SimulationSpec, maps: Mapping[int, TileSource], context: Context
) -> list[RuleCheck | None]:
    """A finding for each hard rule, from the maps of `course.years`. Raises if one is broken."""
    ground, classes = AreaCounter(land.grid), land.study.classes
    hard = {i: rule for i, rule in enumerate(spec.rules) if not isinstance(rule, Scale | Prefer)}
    parts = {i: Zoning(land, rule.zone, spec.start).parts(context) for i, rule in hard.items()}
    allowed = {i: read_allow(rule, classes) for i, rule in hard.items() if isinstance(rule, Allow)}
    start = context.raster(land.map(spec.start))

    def inspect(tile: Tile) -> tuple[int, float, Counts]:
        first = start.get(tile).ravel()
        later = {year: maps[year].get(tile).ravel() for year in spec.years}
        passages = MapChange.through({spec.start: first, **later})
        strays = sum(step.strays(len(classes)) for step in passages)
        if strays or (first == OUTSIDE).all():
            return strays, 0.0, {}
        counts = {
            i: recount(rule, passages, parts[i], allowed.get(i), ground, tile)
            for i, rule in hard.items()
        }
        return 0, float(ground.sizes(tile).max()), counts

    totals = {i: np.zeros((len(spec.years) + 1, parts[i].count)) for i in hard}
    largest_cell = 0.0
    for strays, largest, counts in context.map(inspect, tiles(start.shape), "auditing"):
        if strays:
            message = f"the maps of {spec.name} gain or lose cells of the study area"
            raise StudyError(Diagnostic(Assessment.BROKEN_RULE, message, spec.span, REPORT_IT))
        largest_cell = max(largest_cell, largest)
        for i, count in counts.items():
            totals[i] += count

    def judged(i: int, rule: Rule) -> RuleCheck:
        bound, kept = np.zeros(parts[i].count - 1), np.arange(parts[i].count - 1)
        if isinstance(rule, AreaBound | FlowCap | Target):
            expr = rule.area if isinstance(rule, Target) else rule.limit
            bound = limits.limit(land, expr, spec.start, parts[i], context)
            if rule.zone is not None:  # A part with no land is not governed.
                kept = np.flatnonzero(limits.limit(land, Area(), spec.start, parts[i], context))
        labels = [parts[i].labels[part] for part in kept]
        return judge(rule, spec, totals[i][:, kept + 1], bound[kept], largest_cell, labels, ground)

    findings = [judged(i, rule) if i in hard else None for i, rule in enumerate(spec.rules)]
    broken = [
        _breach(rule, found, spec, ground)
        for rule, found in zip(spec.rules, findings, strict=True)
        if found and found.broken
    ]
    if broken:
        raise StudyError(*broken)
    return findings


def _breach(rule: Rule, found: RuleCheck, spec: SimulationSpec, ground: AreaCounter) -> Diagnostic:
    where = f" in {found.part}" if found.part else ""
    message = (
        f"the {found.year} map of {spec.name} breaks `{rule.text}`{where}: it reaches "
        f"{found.reached:.9g} {ground.unit} against a limit of {found.limit:.9g}"
    )
    return Diagnostic(Assessment.BROKEN_RULE, message, rule.span, REPORT_IT)
