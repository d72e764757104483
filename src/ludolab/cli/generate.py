"""`ludolab generate`."""

import typer

from ludolab.cli.generate_board import board

app = typer.Typer(help="Make new games, levels and boards.", no_args_is_help=True)
app.command()(board)
