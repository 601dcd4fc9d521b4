"""The command line, in this process."""

from typer.testing import CliRunner

from edgesmith.cli import app


def edgesmith(*arguments):
    """Returns the exit status, stdout and stderr. An exception that a user would see as a traceback is raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def refusal(*arguments):
    """The one message of a command that must fail."""
    status, printed, said = edgesmith(*arguments)
    assert (status, printed, said.count("Error: ")) == (1, "", 1), said
    return said[said.index("Error: ") :]
