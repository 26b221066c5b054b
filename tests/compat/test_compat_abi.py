"""The ABI has only grown since each release, and the check of that can tell."""

import shutil

import abi
import pytest
from frozen import VERSIONS, each_version
from harness import plain_build_only

pytestmark = plain_build_only  # a sanitizer adds symbols


@each_version
def test_the_library(job, version):
    assert abi.changes(job, version / "abi/libpmtap.abi", abi.LIBRARY) == ""


@each_version
def test_the_headers_and_the_owners_table(job, version):
    assert abi.header_changes(job, version) == ""


def changes_after(job, *edits):
    """The edits apply to the first version's own headers, which stay as they are."""
    include = shutil.copytree(VERSIONS[0] / "include", job.dir / "include")
    for old, new in edits:
        (path,) = [path for path in include.glob("*.h") if old in path.read_text()]
        path.write_text(path.read_text().replace(old, new, 1))
    return abi.header_changes(job, VERSIONS[0], include, include / "owner_table.h")


def appended(struct):
    return f"}} {struct};", f"uint64_t more; }} {struct};"


def test_growth_passes(job):
    sized = "backend", "metric", "record", "phase", "hook_call", "setup"
    assert changes_after(
        job,
        *(appended(f"pmtap_{name}") for name in sized),
        ("const char *output;", "const char *output; void (*more)(void);"),
        ("(*hook_files)(void);", "(*hook_files)(void); void (*more)(void);"),
        ("PMTAP_WORK_COLLECTIVE\n", "PMTAP_WORK_COLLECTIVE, PMTAP_WORK_MORE\n"),
        ("struct pmtap_backend;", "struct pmtap_backend; PMTAP_API void pmtap_more(void);"),
    ) == ""


BREAKS = {
    "a frozen struct grows": [appended("pmtap_message")],
    "a struct that only a sized one reaches grows": [appended("pmtap_backend"),
                                                     appended("pmtap_option")],
    "a member goes in the middle": [("uint64_t patience_ns;", "uint64_t more, patience_ns;")],
    "a member goes in padding": [("uint32_t size, abi_major, flags;\n\n",
                                  "uint32_t size, abi_major, flags, more;\n\n")],
    "the last member is removed": [("uint64_t (*bytes_read)(void *self);", "")],
    "members change places": [("begin_ns, end_ns;", "end_ns, begin_ns;")],
    "a member is renamed": [("uint32_t thread_bytes;", "uint32_t thread_size;")],
    "a type changes as its struct grows": [appended("pmtap_metric"),
                                           ("double scale;", "uint64_t scale;")],
    "a callback takes more": [("(*flush)(void *self)", "(*flush)(void *self, int more)")],
    "the owner's table changes": [("(*set_rank)(int rank, int size)", "(*set_rank)(int rank)")],
    "a function's type changes": [("pmtap_count(const char *name, double",
                                   "pmtap_count(const char *name, float")],
    "a function is removed": [("PMTAP_API void pmtap_pause(void) PMTAP_IF_DISABLED_();", "")],
    "a constant moves": [("PMTAP_WORK_OTHER,", "PMTAP_WORK_OTHER, PMTAP_WORK_MORE,")],
}


@pytest.mark.parametrize("name", BREAKS)
def test_anything_else_fails(job, name):
    found = changes_after(job, *BREAKS[name])
    assert "changes summary" in found or "static assertion failed" in found
