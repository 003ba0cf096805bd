"""spark-submit jobs/export.py --help"""

import sys

from avepipe.cli import main

main(["export", *sys.argv[1:]])
