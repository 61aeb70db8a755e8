"""Runs one recipe: main.py RECIPE JOB.json."""

import sys

import link

if __name__ == "__main__":
    link.run(sys.argv[1], sys.argv[2])
