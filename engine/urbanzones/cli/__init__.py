"""The `urbanzones` command. Each subcommand imports only what it needs."""

import sys
from collections.abc import Sequence

from urbanzones.cli import commands
from urbanzones.cli.parser import build_parser
from urbanzones.cli.terminal import escape_unprintable
from urbanzones.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand. A refusal goes to standard error, with exit status 2."""
    escape_unprintable()
    try:
        options = build_parser().parse_args(arguments)
        getattr(commands, options.command)(options)
    except InputError as error:
        print(f"urbanzones: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("urbanzones: stopped.", file=sys.stderr)
        return 130
    return 0
