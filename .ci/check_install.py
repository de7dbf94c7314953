"""Each way of installing gives all of `netwright`, nothing else, and commands that work outside the checkout.

The example plugins are then installed beside it, and tested."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent.resolve()
FOLDERS = [path.name for path in (ROOT / "src/netwright").iterdir() if path.is_symlink()]
LIST_FILES = "import importlib.metadata as m; print(*m.files('netwright'), sep='\\n')"


def run(*command, cwd):
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{process.stdout}{process.stderr}")
    return process.stdout


def check(source, clone, scratch):
    scripts = scratch / "env/bin"
    run(scripts / "pip", "uninstall", "--yes", "netwright", cwd=scratch)
    run(scripts / "pip", "install", source, cwd=scratch)

    expected = {f"netwright/{path.name}" for path in (clone / "src/netwright").iterdir() if path.is_file()}
    expected |= {f"netwright/{path.relative_to(clone)}" for f in FOLDERS for path in (clone / f).rglob("*.py")}
    expected |= {f"netwright/tools/viewer/page/{path.name}" for path in (clone / "tools/viewer/page").glob("*")}
    expected |= {"../../../bin/netwright", "../../../bin/netwright-opt"}
    files = run(scripts / "python", "-c", LIST_FILES, cwd=scratch).splitlines()
    installed = {file for file in files if ".dist-info/" not in file and not file.endswith(".pyc")}
    if installed != expected:
        sys.exit(f"{source} lacks {sorted(expected - installed)} and adds {sorted(installed - expected)}")

    model = clone / "examples/classifier.onnxtxt"
    run(scripts / "netwright-opt", model, "-p", "optimize,lower", "-o", "lowered.mlir", cwd=scratch)
    if "probabilities: float32" not in run(scripts / "netwright", "run", "lowered.mlir", cwd=scratch):
        sys.exit(f"the commands from {source} gave no result")
    print(f"Installing from {source} works.")


def check_plugins(clone, scratch):
    """Here, and never in the checkout's own environment, whose commands a plugin would change."""
    scripts, plugin = scratch / "env/bin", clone / "examples/plugin"
    for example in (plugin, clone / "examples/accelerator"):
        run(scripts / "pip", "install", f"{example}[test]", cwd=scratch)
        run(scripts / "lit", "-v", example / "tests", cwd=scratch)
    if "rope.rotate" not in run(scripts / "xdsl-opt", plugin / "tests/fuse.mlir", "-p", "optimize,nw-cse", cwd=scratch):
        sys.exit("xdsl-opt did not run the plugin's pass")
    print("The example plugins pass their tests, and xdsl-opt finds them.")


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        clone = scratch / "checkout"
        run("git", "clone", ROOT, clone, cwd=scratch)
        run(sys.executable, "-m", "venv", "env", cwd=scratch)
        # `build` makes the sdist, and the wheel from that.
        run(sys.executable, "-m", "build", "--outdir", "dist", clone, cwd=scratch)
        for source in (next((scratch / "dist").glob("*.whl")), clone, f"git+{clone.as_uri()}"):
            check(source, clone, scratch)
        check_plugins(clone, scratch)


if __name__ == "__main__":
    main()
