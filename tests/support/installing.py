"""A scratch site where a user without privileges builds, installs and uses pmtap."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, ROOT, require

IS_ROOT = os.geteuid() == 0
NOBODY = 65534
# The one that runs the tests may be in a home that nobody else can enter.
PYTHON = "/usr/bin/python3" if os.path.exists("/usr/bin/python3") else sys.executable


class Site:
    def __init__(self):
        # Only their owner can enter pytest's directories, and perhaps TMPDIR.
        self.dir = Path(tempfile.mkdtemp(prefix="pmtap-install-", dir="/tmp")).resolve()
        self.scratch = self.dir / "scratch"  # all sources and builds
        self.scratch.mkdir()
        self.hand_over(self.dir)

    def hand_over(self, path):
        if IS_ROOT:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", path], check=True)

    def run(self, *command, cwd=None, status=0, as_caller=False, **variables):
        """Gives both streams. The environment holds little but `variables`."""
        env = {"PATH": os.environ["PATH"], "HOME": self.dir, "PMTAP_ARENA_DIR": self.dir}
        env.update({name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ})
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        result = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.dir,
            env={name: str(value) for name, value in {**env, **variables}.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
            umask=0o077,
            **(user if IS_ROOT and not as_caller else {}),
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    def new_directory(self, files=None):
        directory = Path(tempfile.mkdtemp(dir=self.dir))
        for name, text in (files or {}).items():
            (directory / name).parent.mkdir(exist_ok=True)
            (directory / name).write_text(text)
        self.hand_over(directory)
        return directory

    def publish_working_tree(self):
        """The URL of a new repository with the tree's files, whether or not it has one itself."""
        repository = self.scratch / "pmtap.git"
        self.run(require("git"), "init", "-q", "--bare", repository, as_caller=True)
        if ROOT in BUILD.parents:
            (repository / "info").mkdir(exist_ok=True)
            (repository / "info/exclude").write_text(f"/{BUILD.relative_to(ROOT)}\n")
        git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "core.compression=0"]
        git += ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        self.run(*git, "add", "-A", cwd=ROOT, as_caller=True)
        self.run(*git, "commit", "-qm", "Snapshot", cwd=ROOT, as_caller=True)
        self.hand_over(repository)
        return f"file://{repository}"

    def process(self, pmtap, out):
        report = json.loads(self.run(pmtap, "report", "--format", "json", out))
        (only,) = report["processes"]
        return only

    def remove(self):
        shutil.rmtree(self.dir)
