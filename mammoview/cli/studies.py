"""Commands that run a study."""

import typer

commands = typer.Typer()
