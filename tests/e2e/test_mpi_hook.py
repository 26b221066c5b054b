"""What the wrappers record, under both MPIs. They are linked, with a stand-in for the recorder."""

from collections import Counter

import mpi_jobs
import pytest
from harness import ROOT, plain_build_only
from mpi_jobs import each_family
from mpi_transcript import (
    ALL_TO_ALL,
    AMONG_SOME,
    EAGER,
    FROM_EARLIER,
    FROM_ROOT,
    TO_ROOT,
    WILDCARD,
    Transcript,
)

pytestmark = plain_build_only  # MPI leaks, and its own synchronisation is hidden from TSan


def transcribe(job, family, ranks, name, *arguments):
    mpi = mpi_jobs.find(family)
    mpi.run(job, *mpi.launcher(ranks), mpi.program(f"{name}-transcribed"), *arguments)
    return Transcript(job.dir)


def whole_pairs(transcript):
    pairs, left = transcript.pair()
    assert (left, transcript.never_completed(), transcript.warnings) == ([], [], [])
    return pairs


def unequal(pairs):
    return [(send.bytes, receive.bytes) for send, receive in pairs if send.bytes != receive.bytes]


@each_family
def test_every_way_to_send_and_receive_is_paired_with_its_own_message(job, family):
    transcript = transcribe(job, family, 2, "point_to_point")
    pairs = whole_pairs(transcript)
    assert len(pairs) == 8 + 12 + 4 + 3 + 3 + 3000 + 3 + 2
    assert unequal(pairs) == [(29, 1)]  # the one that was truncated
    assert len(transcript.collectives()) == 10
    assert sum(bool(receive.flags & WILDCARD) for _, receive in pairs) == 6 + 2 + 1 + 1 + 1000
    assert all(send.flags & EAGER for send, _ in pairs if transcript.name_of(send) == "MPI_Bsend")
    assert sum(call.bytes_out for call in transcript.calls) == sum(s.bytes for s, _ in pairs)
    assert sum(call.bytes_in for call in transcript.calls) == sum(r.bytes for _, r in pairs)
    assert [call[3:] for call in transcript.named("MPI_Sendrecv", 1)] == [(0, 4000)]
    assert [call[3:] for call in transcript.named("MPI_Sendrecv_replace", 1)] == [(4000, 4000)]

    polls = {"MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Testsome"}
    assert transcript.vain >= polls | {"MPI_Iprobe"}
    shown = Counter(call.name for call in transcript.calls)
    names = ("MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Improbe", "MPI_Iprobe")
    assert [shown[name] for name in names] == [2, 1, 2, 1, 0]
    after_probe = [call.began for call in transcript.named("MPI_Probe", 1)][0]
    following = next(m for m in transcript.messages if m.rank == 1 and m.began > after_probe)
    assert following.polled


# The kind, and (bytes out, bytes in) at the root and at the last place.
COLLECTIVES = {
    "barrier": (ALL_TO_ALL, (0, 0), (0, 0)),
    "bcast": (FROM_ROOT, (8, 0), (0, 8)),
    "reduce": (TO_ROOT, (8, 8), (8, 0)),
    "allreduce": (ALL_TO_ALL, (8, 8), (8, 8)),
    "scan": (FROM_EARLIER, (8, 8), (8, 8)),
    "exscan": (AMONG_SOME, (0, 0), (0, 0)),
    "reduce_scatter": (ALL_TO_ALL, (24, 4), (24, 12)),
    "reduce_scatter_block": (ALL_TO_ALL, (24, 8), (24, 8)),
    "gather": (TO_ROOT, (8, 24), (8, 0)),
    "gatherv": (AMONG_SOME, (4, 24), (12, 0)),
    "scatter": (FROM_ROOT, (24, 8), (0, 8)),
    "scatterv": (AMONG_SOME, (24, 4), (0, 12)),
    "allgather": (ALL_TO_ALL, (8, 24), (8, 24)),
    "allgatherv": (ALL_TO_ALL, (4, 24), (12, 24)),
    "alltoall": (ALL_TO_ALL, (24, 24), (24, 24)),
    "alltoallv": (AMONG_SOME, (12, 24), (36, 24)),
    "alltoallw": (AMONG_SOME, (12, 24), (36, 24)),
    "neighbor_allgather": (AMONG_SOME, (8, 16), (8, 16)),
    "neighbor_alltoall": (AMONG_SOME, (16, 16), (16, 16)),
}


@each_family
def test_members_agree_on_communicators_collectives_files_and_windows(job, family):
    transcript = transcribe(job, family, 3, "collective")
    pairs = whole_pairs(transcript)
    assert len(pairs) == 3 + 3 + 2 + 3 + 4 + 2 + 3 + 1 + 3
    assert all(receive.bytes == 4 * (receive.peer + 1) for _, receive in pairs)
    assert len({send.channel for send, _ in pairs}) == 10

    first = {}
    for members in transcript.collectives():
        first.setdefault(transcript.starter_of(members[0]), members[0])
    for name, (kind, at_root, at_last) in COLLECTIVES.items():
        for function in (f"MPI_{name.capitalize()}", f"MPI_I{name}"):
            found = [transcript.named(function, rank)[0][3:] for rank in (2, 0)]
            assert (function, first[function].kind, *found) == (function, kind, at_root, at_last)
    assert first["MPI_Bcast"].peer == 2
    between_groups = [transcript.named("MPI_Bcast", rank)[1][3:] for rank in range(3)]
    assert between_groups == [(0, 0), (20, 0), (0, 20)]

    names = ("MPI_File_write_at_all", "MPI_File_read_at", "MPI_Waitall", "MPI_Put")
    moved = [call[3:] for name in names for call in transcript.named(name, 0)]
    assert moved == [(8, 0), (0, 24), (0, 20), (4, 0)]
    assert {"MPI_File_close", "MPI_Win_fence", "MPI_Init", "MPI_Finalize"} <= set(first)
    assert len(transcript.named("MPI_Allreduce", 0)) == 1  # not the callback's, nor ROMIO's


def test_calls_of_mpi_4_match_the_older_ones(job):
    transcript = transcribe(job, "mpich", 2, "mpi4")
    pairs, left = transcript.pair()
    assert sorted(send.bytes for send, _ in pairs) == [1, 1, 2, 2, 3, 3, 4, 5]
    assert (unequal(pairs), transcript.never_completed()) == ([], [])
    assert sorted((end.rank, end.bytes) for end in left) == [(0, 5), (1, 4), (1, 5)]
    assert "whose outcome was not seen: 1 in all" in transcript.warnings[-1]

    parts = [members[0] for members in transcript.collectives()]
    started = [part.kind for part in parts if transcript.starter_of(part) == "MPI_Startall"]
    assert started == [ALL_TO_ALL, FROM_ROOT] * 2
    names = ("Bcast_c", "Allgatherv_c", "File_write_at_all_c", "Allreduce_init", "Startall")
    moved = [transcript.named(f"MPI_{name}", 0)[0][3:] for name in names]
    assert moved == [(5, 0), (3, 7), (6, 0), (0, 0), (4, 8)]


@each_family
@pytest.mark.parametrize("binding", ["MPIF", "F08"])
def test_fortran_calls_are_recorded_once(job, family, binding):
    mpi = mpi_jobs.find(family)
    flags = (f"-D{binding}", "-w", "-fallow-argument-mismatch")
    flags += (mpi.archive, mpi.program("transcript.o"), "-ldl")
    program = mpi.compile(job.dir / "exchange", ROOT / "tests/mpi/exchange.F90", *flags)
    assert mpi.run(job, *mpi.launcher(2), program).stdout.split() == ["9", "2", "2", "1", "1"]
    assert (job.dir / "fortran.data").stat().st_size == 16

    transcript = Transcript(job.dir)
    pairs = whole_pairs(transcript)
    assert sorted(send.bytes for send, _ in pairs) == sorted(2 * list(range(12, 48, 4)))
    assert not unequal(pairs) and all(send.peer != send.rank for send, _ in pairs)
    assert sum(transcript.name_of(receive) == "MPI_Waitany" for _, receive in pairs) == 2
    assert len(transcript.collectives()) == 12
    counts = Counter(call.name for call in transcript.calls if call.rank == 0)
    assert (counts["MPI_Init"], counts["MPI_Irecv"], counts["MPI_Wait"]) == (1, 6, 3)
    assert transcript.vain == {"MPI_Testall"}
    assert transcript.named("MPI_Allgather", 0)[0][3:] == (8, 16)


@each_family
def test_threads_that_share_a_communicator_keep_their_requests_apart(job, family):
    pairs = whole_pairs(transcribe(job, family, 1, "limits", "threads"))
    assert (len(pairs), unequal(pairs)) == (8000, [])


@pytest.mark.parametrize(
    "case, matched, cure, count",
    [
        ("requests", [1, 4], "PMTAP_MPI_REQUESTS", "requests that found the table full: 4 in all"),
        ("communicators", [2], "PMTAP_MPI_CHANNELS", "windows that found the table full: 5 in all"),
        ("failed", [3], "are not matched", "whose outcome was not seen: 1 in all"),
        ("abandoned", [3], "are not matched", "whose outcome was not seen: 1 in all"),
    ],
)
def test_what_the_hook_cannot_follow_is_counted_and_shifts_nothing(job, case, matched, cure, count):
    family = "openmpi" if case == "communicators" else "mpich"  # which has only 2,048 of them
    transcript = transcribe(job, family, 1, "limits", case)
    pairs, _ = transcript.pair()
    assert (sorted(send.bytes for send, _ in pairs), unequal(pairs)) == (matched, [])
    assert cure in transcript.warnings[0]
    assert any(count in warning for warning in transcript.warnings)
