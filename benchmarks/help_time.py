"""How long `darner --help` takes, beside an interpreter that does nothing: python -m benchmarks.help_time"""

import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 21
COMMANDS = {
    "python -c pass": [sys.executable, "-c", "pass"],
    "darner --help": [str(Path(sys.executable).with_name("darner")), "--help"],
}


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command):
    wall, processor = time.perf_counter(), processor_seconds()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - wall, processor_seconds() - processor


def main():
    rounds = [[measure(command) for command in COMMANDS.values()] for _ in range(RUNS)]
    print(f"Medians of {RUNS} runs, on {os.cpu_count()} cores with a load of {os.getloadavg()[0]:.0f}")
    for name, runs in zip(COMMANDS, zip(*rounds, strict=True), strict=True):
        wall, processor = map(statistics.median, zip(*runs, strict=True))
        print(f"{name:<15} {wall:.3f} s, of which {processor:.3f} s on a processor")


if __name__ == "__main__":
    main()
