"""A command's time, and the peak memory of the largest Python process that it starts.

python benchmarks/memory.py spark-submit --driver-memory 2g jobs/embed.py --tokens t --out v
"""

import sys
import time
from contextlib import suppress

import psutil


def main() -> None:
    started, peak = time.perf_counter(), 0
    command = psutil.Popen(sys.argv[1:])
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in (command, *command.children(recursive=True)):
                if process.name() != "java":
                    peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    print(f"{time.perf_counter() - started:.0f} s, largest Python process {peak / 1e6:.0f} MB")
    sys.exit(command.returncode)


if __name__ == "__main__":
    main()
