"""The `graphstep` command."""

import os
import signal
import sys

from graphstep._programs import environment, program


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program(), ["graphstep", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
