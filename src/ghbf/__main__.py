"""`python -m ghbf` is the `ghbf` command."""

from ghbf.cli.main import main

main()
