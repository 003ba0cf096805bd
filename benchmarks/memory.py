"""A command's time, its CPU time with the JVM's, and its Python processes' peak memory.

python benchmarks/memory.py spark-submit --driver-memory 2g jobs/embed.py --tokens t --out v
"""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    driver_bytes: int
    worker_bytes: int  # of the largest

    def __str__(self) -> str:
        driver = self.driver_bytes / 1e6
        worker = self.worker_bytes / 1e6
        times = f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} CPU-s"
        return f"{times}, Python driver {driver:.0f} MB, worker {worker:.0f} MB"


def measure(command: Sequence[object]) -> Cost:
    started = time.perf_counter()
    peaks = {False: 0, True: 0}
    cpu_seconds: dict[int, float] = {}  # by process; the JVM outlives its parent, so it is polled
    running = psutil.Popen(list(map(str, command)))
    while running.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in (running, *running.children(recursive=True)):
                cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
                if process.name().startswith("python"):
                    is_worker = "pyspark.daemon" in process.cmdline()
                    peaks[is_worker] = max(peaks[is_worker], process.memory_info().rss)
        time.sleep(0.25)
    if running.returncode:
        sys.exit(running.returncode)
    return Cost(time.perf_counter() - started, sum(cpu_seconds.values()), peaks[False], peaks[True])


if __name__ == "__main__":
    print(measure(sys.argv[1:]))
