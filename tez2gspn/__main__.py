"""Starts the command line. Nothing is imported before an interruption can be caught."""

import signal
import sys


def _stop(number: int, frame: object) -> None:
    """Leave through an exception, so that a file that is half written is removed."""
    sys.stderr.write("terminated\n")
    sys.exit(128 + number)


def main() -> None:
    try:
        signal.signal(signal.SIGTERM, _stop)
        from tez2gspn.cli import main as command_line

        command_line.main()
    except KeyboardInterrupt:
        sys.stderr.write("interrupted\n")
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
