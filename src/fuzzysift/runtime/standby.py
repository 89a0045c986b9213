"""Snakemake, made ready while `fuzzysift run` still checks the tables.

Its arguments come as a line of JSON on standard input. Without one, it ends.
"""

import json
import sys

from fuzzysift.runtime.garbage import collect_seldom
from fuzzysift.runtime.workers import start_server

if __name__ == "__main__":
    start_server()
    collect_seldom()
    from snakemake.cli import main

    if line := sys.stdin.readline():
        sys.argv = ["snakemake", *json.loads(line)]
        main()
