"""pmtap run: the variables that backends want, and backends that hang."""

import pytest
import quirky


def launch(job, *flags, variable="WANTED", value=None, status=0, **quirks):
    env = {"QUIRKY_NAME": variable, "QUIRKY_VALUE": value, **quirky.install(job, **quirks)}
    command = ["sh", "-c", 'printf "%s." "${WANTED-unset}"']
    backends = "backends=" + ",".join(quirks)
    return job.pmtap("run", "-s", backends, *flags, *command, env=env, status=status)


@pytest.mark.parametrize("value", ["", " a=b\n'\"$x\udcff ", "x" * 100_000], ids=len)
def test_a_variable_arrives_as_it_was_given(job, value):
    assert launch(job, "-q", value=value, a="").stdout == value + "."


def test_a_backend_sees_what_earlier_ones_set_even_if_it_cannot_work(job):
    assert launch(job, "-s", "b.events=absent", a="", b="").stdout == "ab."


@pytest.mark.parametrize("name", ["", "WANTED=x", "1st", "a b"])
def test_a_bad_name_is_refused(job, name):
    result = launch(job, "-q", variable=name, a="")
    assert result.stdout == "unset."
    assert f"backend a cannot set '{name}'" in result.stderr
    assert launch(job, "-s", "strict=on", variable=name, status=1, a="").stdout == ""


def test_a_backend_that_hangs_is_named_and_the_others_are_asked(job):
    result = launch(job, "-q", a="", b="hang launch", c="")
    assert result.stdout == "ac."
    (line,) = result.stderr.splitlines()
    assert "backend b did not answer within 1 s" in line


def test_settings_are_checked_past_a_backend_that_hangs(job):
    stderr = launch(job, "-s", "b.events=evnt1", status=1, a="hang check", b="").stderr
    assert "backend a did not answer" in stderr and "did you mean 'event1'" in stderr


def test_a_hang_stops_a_strict_run(job):
    result = launch(job, "-s", "strict=on", status=1, a="hang entry")
    assert result.stdout == "" and "did not answer within 1 s on loading" in result.stderr


def test_recording_nothing_names_the_way_in_without_regions(job):
    assert "device whose driver heeds WANTED" in launch(job, a="").stderr
    assert "device" not in launch(job, variable="PMTAP_A_GROUPS", a="").stderr
