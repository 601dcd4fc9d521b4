"""`python -m edgesmith`, for when the script is not on PATH."""

from edgesmith.cli import main

if __name__ == "__main__":
    main()
