"""The `ringfield` command."""

import signal
import sys

from . import _native

# -P would be better, but is new in Python 3.11: a folder called ringfield must not be imported.
PROGRAM = [
    sys.executable,
    "-c",
    "import sys; del sys.path[0]; import ringfield.__main__ as m; m.main()",
]


def main() -> None:
    # Python's own handler would leave Ctrl-C waiting for a command that does not listen for it.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(PROGRAM, sys.argv[1:]))


if __name__ == "__main__":
    main()
