"""Runs clang-tidy on every translation unit of a finished build: `tidy.py BUILD_FOLDER [PATTERN]`.

The build compiles its sources in batches, so the standard and Qt headers are analysed once a batch, not once a file.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def for_clang(command: str) -> str:
    """Drops GCC's own flags, and includes the precompiled header's text, since clang cannot read GCC's binary."""
    command = re.sub(r" -(fvect-cost-model=\S+|Werror|Winvalid-pch)", "", command)
    return re.sub(r" -include (\S+)", r" -Xclang -include -Xclang \1", command)


def units(build: Path, pattern: str) -> list[dict[str, str]]:
    """One entry for each file of ours that is compiled. Of several builds of one file the last is kept."""
    entries = json.loads((build / "compile_commands.json").read_text())
    by_file = {entry["file"]: entry for entry in entries if not re.search(r"_autogen/|cmake_pch|\.rcc/", entry["file"])}
    return [
        {**entry, "command": for_clang(entry["command"])} for file, entry in by_file.items() if re.search(pattern, file)
    ]


def is_clean(database: str, file: str) -> bool:
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "-p", database, file]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    entries = units(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "")
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        (Path(database) / "compile_commands.json").write_text(json.dumps(entries))
        results = list(pool.map(lambda entry: is_clean(database, entry["file"]), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
