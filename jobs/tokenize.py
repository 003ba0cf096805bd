"""spark-submit jobs/tokenize.py --help"""

import sys

from avepipe.cli import main

main(["tokenize", *sys.argv[1:]])
