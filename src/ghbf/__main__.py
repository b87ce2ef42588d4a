"""`python -m ghbf` is the `ghbf` command."""

from ghbf.cli.main import start

if __name__ == "__main__":
    start()
