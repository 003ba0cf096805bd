"""spark-submit jobs/review.py --help"""

import sys

from avepipe.cli import main

main(["review", *sys.argv[1:]])
