"""pmtap_init_ex with too little memory."""

import re

import pytest
from harness import calls, program


@pytest.mark.parametrize("first_try", [1, 100_000, 200_001])
@pytest.mark.parametrize(
    "config",
    [
        "backends = cpu, system\n[cpu]\nevents = task-clock",
        "backends = none\nmax_paths = 16\nmax_names = 16\nmax_threads = 1",
        "backends = none\nwhen_full = wait\nmax_paths = 20000",
        "backends = none\nbuffer_size = 9M",
        "backends = none\ntimeline = off",
    ],
)
def test_the_stated_size_works_at_the_next_try(job, config, first_try):
    command = (program("embedded_memory"), job.out, config)
    refused = job.run(*command, first_try)
    assert refused.stdout == "-7\n" and job.out.stat().st_size == 0
    needed = int(re.search(r"at least (\d+) bytes", refused.stderr)[1])
    assert job.run(*command, first_try, needed - 1000, needed).stdout == "-7\n-7\n0\n"
    assert calls(job.process()) == {"early": 1}
