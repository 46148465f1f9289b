"""The Claude Desktop bundle's entry point. The package is in the same folder."""

import sys

from hotcold.cli.main import main

sys.argv[1:] = ["serve"]
main()
