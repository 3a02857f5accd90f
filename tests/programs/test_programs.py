"""Whole programs, put through the command line.

good/NAME.lus passes `check --no-data` without a warning and is in the canonical layout.

bad/CODE_what.lus gives the diagnostic CODE, such as D001. It runs in an empty folder, with:

- CODE_what.txt, all that it prints on stderr. UPDATE_EXPECTED=1 writes these; read the diff.
- CODE_what.py, optionally, whose `prepare(folder)` writes its data (see tests/gis.py). It may also
  have `patch(monkeypatch)`, to bring about a fault that no data can, such as a full disk.
- CODE_what/, optionally, whose files are copied beside it, as are those of support/.
- `# command: run {} --set a=1` as its first line, optionally. The default is `check {}`, with
  `--no-data` for the L codes.

In the .txt, `...` stands for any text within a line, such as a figure that depends on the machine.
"""

import importlib
import os
import pkgutil
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from landlang.diagnostics import codes
from landlang.diagnostics.diagnostic import Code
from landlang.study.load import load
from landlang.syntax.formatter import format_text

HERE = Path(__file__).parent
GOOD = sorted(HERE.glob("good/*.lus"))
BAD = sorted(HERE.glob("bad/*.lus"))


def command_of(program):
    first_line = program.read_bytes().partition(b"\n")[0].decode(errors="replace")
    default = "check {} --no-data" if program.name.startswith("L") else "check {}"
    written = first_line.removeprefix("# command:") if "# command:" in first_line else default
    return [word.replace("{}", program.name) for word in shlex.split(written)]


@pytest.mark.parametrize("program", GOOD, ids=lambda path: path.stem)
def test_good_program_compiles(program):
    assert load(program)[1] == []
    text = program.read_text(encoding="utf-8")
    assert format_text(text, program) == text


@pytest.mark.parametrize("program", BAD, ids=lambda path: path.stem)
def test_bad_program_gives_its_whole_message(program, tmp_path, monkeypatch, capsys):
    from landlang.cli.main import main

    folder = tmp_path / "study"
    shutil.copytree(HERE / "support", folder)
    shutil.copy(program, folder)
    if program.with_suffix("").is_dir():
        shutil.copytree(program.with_suffix(""), folder, dirs_exist_ok=True)
    monkeypatch.chdir(folder)
    if program.with_suffix(".py").exists():
        hooks = runpy.run_path(str(program.with_suffix(".py")))
        hooks.get("prepare", lambda folder: None)(folder)
        hooks.get("patch", lambda monkeypatch: None)(monkeypatch)
    monkeypatch.setattr(sys, "argv", ["landlang", *command_of(program)])
    with pytest.raises(SystemExit) as stopped:
        main()
    printed = re.sub(
        re.escape(str(folder.resolve())) + r"(\S*)",
        lambda path: "." + path[1].replace(os.sep, "/"),
        capsys.readouterr().err,
    )

    code = program.name.partition("_")[0]
    assert re.search(rf": (error|warning) {code}: ", printed), printed
    assert (stopped.value.code or 0) == (1 if re.search(r": error \w+: ", printed) else 0)
    answer = program.with_suffix(".txt")
    expected = answer.read_text(encoding="utf-8") if answer.exists() else ""
    if not re.fullmatch(re.escape(expected).replace(r"\.\.\.", ".*"), printed):
        if os.environ.get("UPDATE_EXPECTED"):
            answer.write_text(printed, encoding="utf-8")
        else:
            assert printed == expected


def test_every_code_is_unique_and_has_a_bad_program():
    for module in pkgutil.iter_modules(codes.__path__):
        importlib.import_module(f"{codes.__name__}.{module.name}")
    ids = [code.id for family in Code.__subclasses__() for code in family]
    assert len(ids) == len(set(ids))
    assert sorted(set(ids) - {program.name.partition("_")[0] for program in BAD}) == []
