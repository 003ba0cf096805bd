"""spark-submit jobs/label.py --help"""

import sys

from avepipe.cli import main

main(["label", *sys.argv[1:]])
