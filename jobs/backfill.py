"""spark-submit jobs/backfill.py --help"""

import sys

from avepipe.cli import main

main(["backfill", *sys.argv[1:]])
