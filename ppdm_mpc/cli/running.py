"""What the three programs share: errors as exit codes, and options drawn from their fields."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import click

from ppdm_mpc.errors import PpdmError
from ppdm_mpc.options import flag, options_of
from ppdm_mpc.wording import printable

F = TypeVar("F", bound=Callable[..., Any])


class Commands(click.Group):
    """Shows our errors as one message and an exit code, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PpdmError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


def options_from(kind: type, only: Iterable[str] | None = None) -> Callable[[F], F]:
    """Give a command the options that the fields of `kind` declare, or only some of them."""

    def decorate(command: F) -> F:
        for name in reversed(list(options_of(kind) if only is None else only)):
            option = options_of(kind)[name]
            command = click.option(
                flag(name),
                help=option.help,
                metavar=option.metavar,
                multiple=option.repeats,
                is_flag=option.metavar is None,
                default=None,
            )(command)
        return command

    return decorate


def given(kind: type, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `kind` that the user set, as keywords."""
    known = options_of(kind)
    return {name: v for name, v in arguments.items() if name in known and v not in (None, ())}
