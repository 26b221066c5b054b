"""pmtap list."""

import json

import pytest
import quirky


def listed(job, *arguments, **options):
    found = json.loads(job.pmtap("list", "--format", "json", *arguments, **options).stdout)
    return {backend["name"]: backend for backend in found["backends"]}


def names(backend):
    lists = {option["key"]: option["names"] for option in backend["options"]}
    lists.update({"devices": backend["devices"]} if backend["devices"] else {})
    return {key: [each["name"] for each in items] for key, items in lists.items()}


def test_thousands_of_events_do_not_bury_the_rest(job):
    env = quirky.install(job, a="")
    lines = [" ".join(line.split()) for line in job.pmtap("list", env=env).stdout.splitlines()]
    assert lines == [
        "a 7 (only if backends names it)",
        "a.events = event0 # What to count",
        *(f"event{i}" for i in range(12)),
        "... and 2988 more: pmtap list a.events",
        "a.groups =",
        "roofline Arithmetic or memory",
        "a.interval = 1s # How often",
        "devices",
        r'card "0"\x1b[2J\xff',
    ]
    assert len(job.pmtap("list", "a.events", env=env).stdout.splitlines()) == 2 + 3000


def test_json_has_everything(job):
    backend = listed(job, env=quirky.install(job, a=""))["a"]
    events, _, interval = backend["options"]
    assert len(events["names"]) == 3000
    assert interval == {
        "key": "interval",
        "type": "duration",
        "default": "1s",
        "help": "How often",
        "names": [],
    }
    assert backend["devices"] == [{"name": 'card "0"\x1b[2J\\xff', "help": None}]


@pytest.mark.parametrize(
    "pattern, expected",
    [
        ("ENT2999", {"events": ["event2999"]}),
        ("Event[12]99?", {"events": [f"event{a}99{b}" for a in (1, 2) for b in range(10)]}),
        ("MEMORY", {"groups": ["roofline"]}),
        ("groups", {"groups": ["roofline"]}),
        ("interv", {"interval": []}),
    ],
)
def test_a_pattern_selects(job, pattern, expected):
    assert names(listed(job, pattern, env=quirky.install(job, a=""))["a"]) == expected


def test_a_pattern_that_matches_nothing_says_so(job):
    result = job.pmtap("list", "zzz", env=quirky.install(job, a=""))
    assert (result.stdout, result.stderr) == ("", "pmtap: nothing matches 'zzz'\n")


def test_asking_for_the_devices_of_a_backend_that_has_none(job):
    env = quirky.install(job, a="lack devices")
    result = job.pmtap("list", "a.devices", env=env)
    assert (result.stdout.splitlines()[1:], result.stderr) == (["  no devices"], "")
    assert listed(job, "a.devices", env=env)["a"]["devices"] == []
    assert "devices" not in job.pmtap("list", "a", env=env).stdout


def test_a_backend_that_fails_keeps_what_it_gave_and_hides_no_other(job):
    found = listed(job, "roofline", env=quirky.install(job, a="crash devices", b=""), status=1)
    assert names(found["a"]) == names(found["b"]) == {"groups": ["roofline"]}
    assert "crashed (Killed) on listing devices" in found["a"]["findings"][0]["detail"]


def test_a_bad_setting_fails(job):
    env = quirky.install(job, a="")
    assert "'plugin_path'" in job.pmtap("list", "-s", "plugin_pth=x", env=env, status=1).stderr


def test_an_unquoted_glob_is_misuse(job):
    assert "quotes" in job.pmtap("list", "a.c", "b.c", status=2).stderr


def test_the_shipped_backends(job):
    assert "branch-misses" in names(listed(job, "*-MISSES")["cpu"])["events"]
    assert listed(job, "system")["system"]["options"][0]["default"] == "100ms"
