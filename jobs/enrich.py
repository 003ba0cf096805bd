"""spark-submit jobs/enrich.py --help"""

import sys

from avepipe.cli import main

main(["enrich", *sys.argv[1:]])
