"""`python cli.py fit` does the same as `isdg fit`."""

from isdg.cli import main

if __name__ == "__main__":
    main()
