"""Prints the functions of LLVM that inkwell mentions, which is `codegen/src/os/llvm_imports.txt`."""

import json
import re
import subprocess
import textwrap
from pathlib import Path


def main() -> None:
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]
    packages = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["packages"]
    folders = {package["name"]: Path(package["manifest_path"]).parent / "src" for package in packages}

    def names(crate: str, pattern: str) -> set[str]:
        return {name for file in folders[crate].rglob("*.rs") for name in re.findall(pattern, file.read_text("utf-8"))}

    imports = names("inkwell", r"\bLLVM\w+") & names("llvm-sys", r"\bfn (LLVM\w+)")
    print(textwrap.fill(" ".join(sorted(imports)), width=120))


if __name__ == "__main__":
    main()
