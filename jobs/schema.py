"""spark-submit jobs/schema.py --help"""

import sys

from avepipe.cli import main

main(["schema", *sys.argv[1:]])
