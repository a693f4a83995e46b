"""The same as ``fastrl sweep``. With no arguments, it runs both papers' experiments."""

import sys

from fastrl.cli import main

if __name__ == "__main__":
    main(["sweep", *sys.argv[1:]])
