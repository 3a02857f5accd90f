"""Writing the classes of a new study."""

from collections.abc import Iterator, Sequence

from landlang.layers.read.class_maps import is_code
from landlang.layers.tables.sheet import GARBLED
from landlang.tools.init import words as w
from landlang.tools.init.background import background, edge_share
from landlang.tools.init.folder import Folder
from landlang.tools.init.legend import find_legend, recodings
from landlang.tools.init.likeness import is_copy
from landlang.tools.init.lines import StudyLine
from landlang.tools.init.names import UniqueNames, quoted
from landlang.tools.init.scan import ScannedLayer
from landlang.tools.init.standard_legends import misfit, named_legend


class ClassLines:
    """The codes of the maps, as classes and as background. `others` are the other rasters."""

    def __init__(
        self, maps: Sequence[ScannedLayer], others: Sequence[ScannedLayer], folder: Folder
    ) -> None:
        self._maps = maps
        self.recoded = recodings(maps)
        found = {self.recoded.get(m, {}).get(code, code) for m in maps for code in m.codes or ()}
        copies = [other for other in others if any(other.codes == each.codes for each in maps)]
        known = found - set(background(maps, others, {}))
        self.legend = find_legend([*copies, *maps], known, folder)
        self.ignored = background(maps, others, self.legend.labels)
        self._standard = None if maps[0].labels else named_legend(maps)
        self._misfit = self._standard and misfit(self._standard, maps, found - set(self.ignored))
        if self._standard and not self._misfit:
            self.ignored = {
                c: why for c, why in self.ignored.items() if c not in self._standard.codes
            }
        self.codes = found - set(self.ignored)
        # A map of forest alone has no data on all other land, so only its outline changes.
        self.fills = (
            len(self.codes) == 1 and 0 not in found and bool(maps[0].raster) and not self.ignored
        )
        self.fills &= not is_copy(maps[0], maps[-1])
        self.codes |= {0} if self.fills else set()

    def lines(self, names: UniqueNames) -> Iterator[StudyLine]:
        standard, ignored = self._standard, self.ignored
        if standard and not self._misfit:
            names.taken.update(standard.classes)
            merges = any(len(own & self.codes) > 1 for own in standard.classes.values())
            guess = "the maps are named after this product, and their codes fit its legend"
            yield StudyLine(
                f"import {quoted(standard.path)}", guess + ", which merges some of them" * merges
            )
            if set(ignored) <= standard.ignored:
                return
        else:
            yield from self._own_classes(names)
        if codes := sorted(filter(is_code, ignored)):
            signs = "; ".join(f"{code} {ignored[code]}" for code in codes)
            also = standard.ignored if standard and not self._misfit else set()
            yield StudyLine(
                f"ignore = {sorted({*codes, *also})}", f"these are outside the study area: {signs}"
            )

    def _own_classes(self, names: UniqueNames) -> Iterator[StudyLine]:
        legend = self.legend
        yield StudyLine("# Rename classes as you like. To merge some, list their codes in one.")
        if self._standard:
            yield StudyLine(
                guess=f"the maps do not use {self._standard.path}, because {self._misfit}"
            )
        if legend.sources:
            yield StudyLine(
                guess=f"{', '.join(quoted(name) for name in legend.sources)} is the maps' legend"
            )
        unlabelled = {}
        theme = w.THEME.search(self._maps[-1].words)
        if theme and not legend.labels and len(self.codes) == 2 and min(self.codes) == 0:
            unlabelled = {0: "other", max(self.codes): theme[0]}
            yield StudyLine(guess=f"{max(self.codes)} is {theme[0]}, as the maps' names suggest")
        for code in sorted(self.codes):
            label = legend.labels.get(code)
            if label and GARBLED in label:
                yield StudyLine(f"# The label of {code} is not in UTF-8, so it is not used.")
                label = None
            name = names.new(
                label or unlabelled.get(code) or str(code).replace("-", "minus "), "class"
            )
            settings = [f"codes = [{code}]"]
            settings += [f"label = {quoted(label)}"] if label else []
            settings += [f'color = "{legend.colors[code]}"'] if code in legend.colors else []
            yield StudyLine(
                f"class {name} {{ {', '.join(settings)} }}", "" if label else self._doubt(code)
            )

    def _doubt(self, code: int) -> str:
        if code == 0 and self.fills:
            return "the maps have one code, so their empty cells are all other land; add a region"
        if code == 0 and edge_share(self._maps[-1], code) > 0.5:
            return "0 is a class, though it fills the edge; if it includes the sea, add a region"
        return ""
