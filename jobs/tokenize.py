"""spark-submit jobs/tokenize.py --help"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

if __name__ == "__main__":
    from avepipe.cli import main

    main(["tokenize", *sys.argv[1:]])
else:
    # OpenRun any script in this folder makes this file hide the standard library's `tokenize`.
    spec = PathFinder.find_spec("tokenize", [os.path.dirname(os.__file__)])  # noqa: PTH120
    assert spec and spec.loader
    sys.modules["tokenize"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["tokenize"])
