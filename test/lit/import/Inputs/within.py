"""Runs a command, and fails if it does, or if it takes too much CPU time or memory."""

import argparse
import resource
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, required=True)
parser.add_argument("--megabytes", type=float, required=True)
parser.add_argument("command", nargs=argparse.REMAINDER)
options = parser.parse_args()

status = subprocess.call(options.command)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
print(f"{seconds:.1f} s, {megabytes:.0f} MiB")
sys.exit(status or seconds > options.seconds or megabytes > options.megabytes)
