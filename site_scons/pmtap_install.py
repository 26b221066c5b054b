"""Copies a finished build into a prefix. It compiles nothing and only reads the build, so root can
do it for another user."""

import hashlib
import json
import os
import re
import tempfile
from pathlib import Path
from typing import Dict, Iterable, Iterator, NamedTuple, Optional, Tuple, Union

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = "manifest.json"

# Each copy of the core has its default plugin_path in an array of this size: PMTAP_PATH_SIZE.
PLUGIN_DIR_SIZE = 4096
PLUGIN_DIR_MOST = PLUGIN_DIR_SIZE - 256


class Manifest(NamedTuple):
    """What a build was made with, and what it made."""

    options: Dict[str, str]
    plugin_dir: str
    digests: Dict[str, str]  # by path in the build


class Link(NamedTuple):
    target: str


class File(NamedTuple):
    content: bytes
    mode: int = 0o644


def version(tree: Path = ROOT) -> str:
    """Of the source, or of a build."""
    header = (tree / "include/pmtap.h").read_text(encoding="utf-8")
    return str(re.findall(r'#define PMTAP_VERSION "(.*)"', header)[0])


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_manifest(build: Path) -> Optional[Manifest]:
    try:
        return Manifest(**json.loads((build / MANIFEST).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write_manifest(build: Path, options: Dict[str, str], files: Iterable[str]) -> None:
    """Also removes what is no longer built, so that a plugin that is switched off is gone."""
    digests = {name: _digest((build / name).read_bytes()) for name in sorted(files)}
    former = read_manifest(build)
    for name in former.digests.keys() - digests.keys() if former else ():
        (build / name).unlink(missing_ok=True)
    manifest = Manifest(options, str(build / "lib/pmtap"), digests)
    (build / MANIFEST).write_text(json.dumps(manifest._asdict(), indent=1) + "\n")


class Destination:
    def __init__(self, options: Dict[str, str]) -> None:
        prefix, libdir = (os.path.expanduser(options[name]) for name in ("PREFIX", "LIBDIR"))
        self.prefix = Path(os.path.abspath(prefix))
        self.libdir = os.path.relpath(self.prefix / libdir, self.prefix)
        self.staged = Path(os.path.expanduser(options["DESTDIR"]) + str(self.prefix))
        self.plugin_dir = str(self.prefix / "lib/pmtap")
        if self.libdir.split("/")[0] in (".", ".."):
            raise ValueError(f"LIBDIR must be below PREFIX, and {libdir} is not below {prefix}")
        if ":" in self.plugin_dir:
            raise ValueError("PREFIX cannot hold a colon, which parts the directories of a path")
        if len(os.fsencode(self.plugin_dir)) > PLUGIN_DIR_MOST:
            raise ValueError("PREFIX is too long")


Entries = Iterator[Tuple[str, Union[File, Link]]]


def _products(build: Path, manifest: Manifest, to: Destination) -> Entries:
    """Paths are rewritten in place, as CMake does with a run path, to spare a second link."""
    old = os.fsencode(manifest.plugin_dir).ljust(PLUGIN_DIR_SIZE, b"\0")
    new = os.fsencode(to.plugin_dir).ljust(PLUGIN_DIR_SIZE, b"\0")
    for name, digest in manifest.digests.items():
        path = build / name
        content = path.read_bytes() if path.exists() else b""
        if _digest(content) != digest:
            raise ValueError(f"{path} has changed since the last whole build; run scons first")
        if name == "lib/libpmtap.a" and old not in content:
            raise ValueError(f"cannot find the directory of plugins in {path}")
        place = f"{to.libdir}/{path.name}" if path.parent == build / "lib" else name
        if path.is_symlink():
            yield place, Link(os.readlink(path))
        else:
            mode = 0o755 if content.startswith(b"\x7fELF") else 0o644
            yield place, File(content.replace(old, new), mode)


def _package_files(build: Path, to: Destination) -> Entries:
    is_system = to.prefix == Path("/usr")
    up = os.path.relpath(".", to.libdir)
    values = {
        "VERSION": version(build),
        "MAJOR": version(build).split(".")[0],
        "LIBDIR": to.libdir,
        "UP": up,
        # pkg-config drops -I and -L for the system's directories only if they are spelt plainly.
        # Left in, they would come before those of every other package.
        "PREFIX": "/usr" if is_system else f"${{pcfiledir}}/../{up}",
        # Elsewhere the loader would not find the library, or only after ldconfig.
        "RPATH": "" if is_system else " -Wl,-rpath,${libdir}",
    }
    for kind, place in ("pkgconfig", "pkgconfig"), ("cmake", "cmake/pmtap"):
        for template in sorted((ROOT / "packaging" / kind).glob("*.in")):
            text = re.sub("@([A-Z]+)@", lambda name: values[name[1]], template.read_text())
            yield f"{to.libdir}/{place}/{template.stem}", File(os.fsencode(text))


def _documents() -> Entries:
    patterns = ["LICENSE", "README.md", "docs/*.md", "docs/images/*"]
    patterns += [f"examples/**/*.{kind}" for kind in ("c", "cpp", "f90", "py", "sh", "conf")]
    for pattern in patterns:
        for path in sorted(ROOT.glob(pattern)):
            yield f"share/doc/pmtap/{path.relative_to(ROOT)}", File(path.read_bytes())


def _put(path: Path, entry: Union[File, Link]) -> None:
    """By renaming, since a running job may have the old file mapped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pmtap-", dir=path.parent) as directory:
        new = Path(directory, path.name)
        if isinstance(entry, Link):
            new.symlink_to(entry.target)
        else:
            new.write_bytes(entry.content)
            new.chmod(entry.mode)
        new.replace(path)


def install(build: Path, to: Destination) -> None:
    manifest = read_manifest(build)
    if not manifest:
        raise ValueError(f"{build} holds no finished build; run scons first")
    if to.staged.resolve() in (build.resolve(), ROOT):
        raise ValueError("PREFIX must be neither the source nor the build directory")
    # All is read and checked before anything is written.
    entries = [*_products(build, manifest, to), *_package_files(build, to), *_documents()]
    # Others may read, whatever the umask. A group that shares the prefix may go on writing.
    umask = os.umask(0o022)
    os.umask(umask & 0o022)
    try:
        for name, entry in entries:
            _put(to.staged / name, entry)
        # The command looks in lib/pmtap, and libpmtap.so beside itself.
        if (to.staged / to.libdir).resolve() != (to.staged / "lib").resolve():
            _put(to.staged / to.libdir / "pmtap", Link(os.path.relpath("lib/pmtap", to.libdir)))
    except OSError as error:
        raise ValueError(f"cannot install in {to.staged}: {error.strerror}") from None
    finally:
        os.umask(umask)
    print(f"installed {len(entries)} files in {to.staged}")
