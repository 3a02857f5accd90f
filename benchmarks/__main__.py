"""Every speed benchmark, one after another: `python -m benchmarks [DATA]`.

DATA, or LANDLANG_DATA, is the folder of the reference cases. Without it, only the benchmarks on
synthetic land run. Run the others on their own: skill, forecasts, ranges, deep_skill, layers,
patches and large.
"""

import os
import subprocess
import sys

data = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("LANDLANG_DATA")
commands = [
    [name] for name in ("startup", "automaton", "trees", "feasibility", "rules", "deep_epoch")
]
for name, *arguments in [
    *commands,
    *([name, data] for name in ("one_more_run", "rerun", "peer") if data),
]:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
