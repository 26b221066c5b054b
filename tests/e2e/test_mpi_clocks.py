"""A real job whose second rank has a host name and a clock of its own."""

import mpi_jobs
import timeline
from harness import missing, plain_build_only, require
from report_text import row, text_of

AHEAD_S = 1000
NAMESPACES = ("-Uc", "--keep-caps", "-u", "-T", "--monotonic", AHEAD_S, "--fork")


@plain_build_only  # a sanitized library cannot be preloaded into a launcher that is not
def test_a_known_offset_is_found_and_no_message_goes_back_in_time(job):
    mpi = mpi_jobs.find("openmpi")
    elsewhere = (require("unshare"), *NAMESPACES, "sh", "-ec", 'hostname far; exec "$@"', "sh")
    if job.run(*elsewhere, "true", status=None).returncode:
        missing("a time namespace (Linux 5.6, with user namespaces)")
    rank = (*mpi_jobs.hooked(job), mpi.program("point_to_point"))
    mpi.run(job, *mpi.launcher(1), *rank, ":", "-n", 1, *elsewhere, *rank)

    found = job.report()["runs"][0]["communication"]
    near, far = found["clocks"]
    assert (near["tie"], far["host"], far["tie"]) == ("reference", "far", "direct")
    assert abs(far["monotonic_offset_ns"] - AHEAD_S * 10**9) <= far["uncertainty_ns"]
    assert abs(far["drift_ppm"]) <= far["drift_uncertainty_ppm"]
    assert row(text_of(job), "far")["aligned by"] == "messages"
    flows = timeline.export(job).flows
    assert len(flows) == found["messages"]["matched"] > 0
    assert all(send.begin < receive.begin for send, receive in flows)
