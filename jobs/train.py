"""spark-submit jobs/train.py --help"""

import sys

from avepipe.cli import main

main(["train", *sys.argv[1:]])
