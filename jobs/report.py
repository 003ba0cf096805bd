"""spark-submit jobs/report.py --help"""

import sys

from avepipe.cli import main

main(["report", *sys.argv[1:]])
