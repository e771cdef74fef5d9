"""Usage: total.py FILE TOTAL.

The harness gives every check two modules: `answers` judges a file, and `confined` runs agents' code.
"""

import sys

from answers import judge_json, number

judge_json(sys.argv[1], total=number(sys.argv[2]))
