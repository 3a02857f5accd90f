"""Every ```lus block of the manual and every .lus file of the project compiles.

A block is a whole study if it has a `map` line or imports the demo. Any other block is a fragment.
The declarations that a fragment lacks are taken from the blocks above it on its page, and from
tests/programs/support/base.lus, which it may also import. Its loose rules and settings are put into
a scenario, a validation or a model.

A block that opens with ```lus error must fail.
"""

import re
import shutil
from pathlib import Path

import pytest

from landlang.diagnostics.diagnostic import StudyError
from landlang.study.load import diagnose, load
from landlang.study.resolve.program import Program
from landlang.study.resolve.vocabulary import ALLOWED_IN, SETTINGS
from landlang.syntax.parser import parse

ROOT = Path(__file__).parent.parent
BASE = ROOT / "tests/programs/support/base.lus"
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("scenarios/*/*.md")),
]
WRAPPERS = {
    "scenario": "scenario example extends trend {",
    "validate": "validate example {",
    "model": "model example extends auto {",
}


def examples():
    for page in PAGES:
        text, above = page.read_text(encoding="utf-8"), []
        for block in re.finditer(r"^ *```lus( error)?\n(.*?)^ *```", text, re.M | re.S):
            place = f"{page.relative_to(ROOT)}:{text.count(chr(10), 0, block.start()) + 1}"
            yield pytest.param(block[2], tuple(above), bool(block[1]), id=place)
            above += [] if block[1] else [block[2]]


def statements(text):
    lines = text.split("\n")
    for node in parse(text, BASE)[0].statements:
        last = getattr(node, "end", node.span).end_line
        yield node, "\n".join(lines[node.span.line - 1 : last])


def allowed_in(node):
    if node.keyword == "setting":
        return {block for block, known in SETTINGS.items() if node.name.word in known}
    return set(ALLOWED_IN.get(node.keyword, ())) - (
        {"study"} if getattr(node, "override", 0) else set()
    )


def completed(fragment, above, file):
    loose = [(node, text) for node, text in statements(fragment) if "study" not in allowed_in(node)]
    parts = [text for node, text in statements(fragment) if "study" in allowed_in(node)]
    file.write_text("\n".join(parts), encoding="utf-8")
    program = Program(file)
    declared = set(program.root.visible)
    own = {kind for kind in ("map", "class") if any(program.statements(kind))}
    for source in (*reversed(above), BASE.read_text(encoding="utf-8")):
        nodes = [pair for pair in statements(source) if "study" in allowed_in(pair[0])]
        for node, text in nodes:
            wanted = node.keyword in ("map", "class") and source not in above
            if node.keyword in own or node.keyword in ("setting", "grid", "download"):
                continue
            if node.keyword == "import":
                parts += [text] if "std/models" in text else []
            elif node.name.word not in declared and (wanted or mentioned(node, parts, loose)):
                declared.add(node.name.word)
                parts.append(text)
    if loose:
        block = next(
            name for name in WRAPPERS if all(name in allowed_in(node) for node, _ in loose)
        )
        parts += [WRAPPERS[block], *(text for _, text in loose), "}"]
    return "\n".join(dict.fromkeys(parts))


def mentioned(node, parts, loose):
    used = "\n".join([*parts, *(text for _, text in loose), "trend" if loose else ""])
    return node.keyword not in ("map", "class") and re.search(rf"\b{node.name.word}\b", used)


@pytest.mark.parametrize(("text", "above", "fails"), list(examples()))
def test_example_compiles(text, above, fails, tmp_path):
    file = tmp_path / "example.lus"
    shutil.copy(BASE, tmp_path)
    shutil.copy(ROOT / "scenarios/demo/demo.lus", tmp_path)
    if not re.search(r'^ *(map |import "demo.lus")', text, re.M):
        previous = None
        while text != previous:  # An added declaration may need further ones.
            previous, text = text, completed(text, above, file)
    file.write_text(text, encoding="utf-8")
    if fails:
        with pytest.raises(StudyError):
            load(file)
    else:
        assert load(file)[0].maps


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("scenarios/**/*.lus")), ids=lambda path: str(path.relative_to(ROOT))
)
def test_case_study_compiles(file):
    assert [found for found in diagnose(Program(file)) if found.severity == "error"] == []


@pytest.mark.parametrize("file", sorted(ROOT.glob("stdlib/*/*.lus")), ids=lambda path: path.stem)
def test_library_file_compiles_in_a_study(file, tmp_path):
    study = f'import "std/{file.parent.name}/{file.name}"\nscenario s {{\nuntil = 2030\n'
    if file.parent.name == "models":
        study += f'model = {file.stem}\n}}\nimport "{BASE}"'
    else:
        study += '}\nmap 2000 = raster("a.tif")\nmap 2010 = raster("b.tif")'
    (tmp_path / "study.lus").write_text(study, encoding="utf-8")
    assert load(tmp_path / "study.lus")[1] == []
