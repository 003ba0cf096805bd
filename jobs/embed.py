"""spark-submit jobs/embed.py --help"""

import sys

from avepipe.cli import main

main(["embed", *sys.argv[1:]])
