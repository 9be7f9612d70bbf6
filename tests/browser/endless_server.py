"""The dashboard, except that the check of a table with `ENDLESS_ROWS` rows never ends, however fast the machine is.

While such a check runs, it keeps adding to the file `pulse` in the working directory.
"""

import time
from pathlib import Path

ENDLESS_ROWS = 61


def main():
    import ltacore
    from ltacore import progress
    from ltacore.command import cli

    compare = ltacore.compare

    def compare_for_ever(model, X, y, **options):
        while len(y) == ENDLESS_ROWS:
            for _ in progress.steps(range(10)):
                with Path("pulse").open("a") as pulse:
                    pulse.write(".")
                time.sleep(0.05)
        return compare(model, X, y, **options)

    ltacore.compare = compare_for_ever
    cli.main()


if __name__ == "__main__":
    main()
