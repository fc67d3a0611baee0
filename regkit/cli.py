"""The `regkit` command."""

import argparse
import sys

from regkit import check_command, course
from regkit.homework import commands as homework


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="regkit", description="Linear regression, with every step checked."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    course.register(subparsers)
    check_command.register(subparsers)
    homework.register(subparsers)
    args = parser.parse_args(argv)
    try:
        return args.run(args)
    except ModuleNotFoundError as error:
        message = f"this command needs {error.name}, from the lab extra. {course.INSTALL_LAB}"
    except (ValueError, OSError) as error:
        message = str(error)
    except KeyboardInterrupt:
        return 130
    print(f"regkit: {message}", file=sys.stderr)
    return 1
