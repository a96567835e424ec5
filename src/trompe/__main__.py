"""`python -m trompe` is the `trompe` command."""

from trompe.app.cli import main

if __name__ == "__main__":
    main()
