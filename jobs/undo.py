"""spark-submit jobs/undo.py --help"""

import sys

from avepipe.cli import main

main(["undo", *sys.argv[1:]])
