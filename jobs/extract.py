"""spark-submit jobs/extract.py --help"""

import sys

from avepipe.cli import main

main(["extract", *sys.argv[1:]])
