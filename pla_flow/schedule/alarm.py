"""A process that tells a workflow's plugins of a failure, since a ticker imports none of them itself."""

import sys
from pathlib import Path

from pla_flow.errors import StepError
from pla_flow.experiment.alarm import raise_alarm

if __name__ == "__main__":
    raise_alarm(sys.argv[1], Path(sys.argv[2]), StepError(sys.stdin.buffer.read().decode()))
