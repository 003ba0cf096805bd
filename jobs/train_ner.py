"""spark-submit jobs/train_ner.py --help"""

import sys

from avepipe.cli import main

main(["train-ner", *sys.argv[1:]])
