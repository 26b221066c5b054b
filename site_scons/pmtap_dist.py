"""The source tarball. The same files and the same commit give the same bytes."""

import gzip
import io
import os
import subprocess
import tarfile
from pathlib import Path
from typing import List, Tuple

from pmtap_install import ROOT, version

# Only in a tarball, where it stands in for git: the time of the commit, then a file on each line.
CONTENTS = "packaging/contents"


def _git(*arguments: str) -> bytes:
    try:
        return subprocess.check_output(["git", *arguments], cwd=ROOT)
    except (OSError, subprocess.CalledProcessError) as error:
        raise ValueError(f"cannot ask git for the files: {error}") from None


def _contents() -> Tuple[int, List[str]]:
    if (ROOT / ".git").exists():
        time = _git("log", "-1", "--no-show-signature", "--format=%ct")
        names = _git("ls-files", "-z").split(b"\0")
    elif (ROOT / CONTENTS).exists():
        time, *names = (ROOT / CONTENTS).read_bytes().split(b"\n")
    else:
        raise ValueError("scons dist needs a git checkout, or a tarball that it has made")
    present = {name for name in map(os.fsdecode, names) if name and os.path.lexists(ROOT / name)}
    return int(os.environ.get("SOURCE_DATE_EPOCH") or time), sorted(present - {CONTENTS})


def write_tarball(directory: Path) -> Path:
    """Of the files that git tracks, as they are in the working tree."""
    time, names = _contents()
    top = f"pmtap-{version()}"
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name in [*names, CONTENTS]:
            path, member, content = ROOT / name, tarfile.TarInfo(f"{top}/{name}"), b""
            if name == CONTENTS:
                content = os.fsencode("".join(f"{line}\n" for line in [str(time), *names]))
            elif path.is_symlink():
                member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
            else:
                content = path.read_bytes()
                member.mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
            member.mtime, member.size = time, len(content)
            archive.addfile(member, io.BytesIO(content))
    tarball = directory / f"{top}.tar.gz"
    tarball.write_bytes(gzip.compress(packed.getvalue(), compresslevel=6, mtime=0))
    return tarball
