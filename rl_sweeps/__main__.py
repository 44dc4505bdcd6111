import sys

from rl_sweeps.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
