"""The options of `trompe doctor`."""


def doctor() -> None:
    """Test this machine, and say what to install if need be."""
    from trompe.app.commands.doctor import examine

    examine()
