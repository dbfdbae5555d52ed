"""Stop `make` before it installs anything on a platform where the pinned versions have no wheels.

Any Python 3 must be able to run this file.
"""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)


def why_unsupported(version: tuple, system: str, machine: str) -> str:
    """The reason, or an empty string if all is well."""
    if system == "Windows" or system.startswith(("CYGWIN", "MINGW", "MSYS")):
        return "On Windows, run this under WSL."
    if system == "Darwin" and machine == "x86_64":
        return (
            "The pinned libraries have no wheels for Intel Macs. On Apple silicon, use an arm64 "
            "Python, not one that runs under Rosetta."
        )
    if not OLDEST <= version <= NEWEST:
        found = ".".join(map(str, version))
        return (
            f"Python 3.{OLDEST[1]} to 3.{NEWEST[1]} is needed, and this is {found}. "
            f"Choose another, as in `make test PYTHON=python3.{NEWEST[1]}`."
        )
    return ""


if __name__ == "__main__":
    sys.exit(why_unsupported(sys.version_info[:2], platform.system(), platform.machine()) or 0)
