"""`python -m tidemark`, and the wheel's `tidemark` command."""

import os
import signal
import sys

from ._program import program


def main() -> None:
    # Python ignores these, and a trainer that is started from here would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(), [str(program()), *sys.argv[1:]])


if __name__ == "__main__":
    main()
