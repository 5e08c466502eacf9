"""Run the benchmarks, each in a process of its own: `python benchmarks [NAME ...]`."""

import subprocess
import sys
from pathlib import Path

NAMES = "learners comparators data ecosystem networks metric auto results views startup matrix"

for name in sys.argv[1:] or NAMES.split():
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
