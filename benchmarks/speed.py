"""Prints the tables of docs/results/speed.md.

python -m benchmarks.speed [PART...]    # on an idle machine
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import engines, interfaces, replies
from benchmarks.timing import hardware

PARTS = {
    "cpu": engines.on_cpu,
    "build": engines.first_start,
    "gpu": engines.on_gpu,
    "service": interfaces.served,
    "commands": interfaces.commands,
    "replies": replies.replies,
    "folders": interfaces.folders,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[[], *PARTS], metavar="PART")
    print(hardware())
    for name in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
