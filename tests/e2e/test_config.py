"""Settings as people write them, through a linked program and through `pmtap run`."""

import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, calls, missing, plain_build_only, program, regions, require

USER = program("config_user")
NOT_STARTED = "pmtap: the settings are wrong; the program was not started"
CALLS = {"outer": 1, "outer/inner": 3}
C_LOCALE = {"LC_ALL": "C"}

# Each setting leaves a trace in the report: see assert_clean_result.
CLEAN = """\
output = out
backends = cpu
buffer_size = 8M
timeline = on
timeline_min_duration = 0.5h
max_depth = 1

[cpu]
events = minor-faults, page-faults
"""


def each_value(template):
    return re.sub(r"= (.*)", template, CLEAN)


SAVED = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": CLEAN.rstrip(),
    "capitals": re.sub(r"(?m)^[\w\[\]]+", lambda key: key[0].upper(), CLEAN),
    "capital values": CLEAN.replace("= cpu", "= CPU").replace("= on", "= ON").replace("5h", "5H"),
    "double quotes": each_value(r'= "\1"'),
    "single quotes": each_value(r"= '\1' # why"),
    "curly quotes": each_value(r"= “\1”"),
    "trailing comments": each_value(r"= \1  # it's = 3").replace("[cpu]", "[cpu] ; counters"),
    "quoted items": CLEAN.replace("minor-faults, page-faults", '"minor-faults", "page-faults"'),
    "some quoted items": CLEAN.replace("page-faults", "'page-faults' # why"),
    "close comments": re.sub(r"(?m)(8M|= on|5h|= 1)$", r"\1#so, 'tis = $X", CLEAN),
    "blanks": each_value("\t=\u00a0\\1 \t").replace("\n", "\n  ").replace("[cpu]", "[ cpu ]"),
    "no blanks": CLEAN.replace(" ", ""),
    "8MB, yes": CLEAN.replace("8M", "8MB").replace("= on", "= yes"),
    "8 MiB, true": CLEAN.replace("8M", "8 MiB").replace("= on", "= True"),
    "dotted key": CLEAN.replace("[cpu]\n", "cpu."),
    "commented lines": CLEAN.replace("\n\n", "\n# max_depth = 9\n  ;timeline = off\n#[system]\n"),
}


@pytest.fixture(params=["linked", "run"])
def way(request):
    return request.param


def save(job, config, name="a.conf"):
    (job.dir / name).write_bytes(config if isinstance(config, bytes) else config.encode())
    return name


def start(job, way, config, env=C_LOCALE, status=0):
    name = save(job, config)
    if way == "linked":
        return job.run(USER, env={"PMTAP_CONFIG": name, **env})
    return job.pmtap("run", "-q", "-c", name, "--", USER, env=env, status=status)


def assert_clean_result(job):
    process = job.process()
    assert process["losses"]["depth"] == 3
    assert process["losses"]["short_regions"] >= 1
    assert set(regions(process)["outer"]["metrics"]) == {"minor-faults", "page-faults"}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_means_the_same(job, way, form):
    assert start(job, way, SAVED[form]).stderr == ""
    assert_clean_result(job)


@pytest.mark.parametrize("backends", ["cpu system", "CPU\u00a0system,", '"cpu", "system"'])
def test_blanks_or_commas_part_backends(job, way, backends):
    assert start(job, way, f"output=out\ncpu.events=faults\nbackends={backends}").stderr == ""
    assert {"backend.cpu", "backend.system"} <= set(job.process()["properties"])


def test_a_backend_s_path_may_hold_blanks(job, way):
    shutil.copy(BUILD / "lib/pmtap/system.so", job.dir / "My Own.so")
    assert start(job, way, "output=out\ncpu.events=faults\nbackends = My Own.so , cpu").stderr == ""
    assert {"backend.cpu", "backend.system"} <= set(job.process()["properties"])


def test_a_comment_may_touch_a_backend_s_number(job, way):
    assert start(job, way, "output=out\nbackends=system\nsystem.interval=20ms#why").stderr == ""
    assert job.process()["properties"]["config.system.interval"] == "20ms"


@pytest.fixture(scope="module")
def turkish(tmp_path_factory):
    """It has a decimal comma, and its lower case of I is not i."""
    directory, name = tmp_path_factory.mktemp("locales"), "tr_TR.ISO-8859-9"
    command = [require("localedef"), "-i", "tr_TR", "-f", "ISO-8859-9", directory / name]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        missing("the locales package")
    return {"LOCPATH": directory, "LC_ALL": name}


def test_the_locale_changes_nothing(job, way, turkish):
    result = start(job, way, SAVED["capitals"].replace("8M", "0.5 MIB"), turkish)
    assert (result.stdout, result.stderr) == ("0,5\n", "")
    assert_clean_result(job)


def test_flags_and_variables_are_read_alike_in_any_locale(job, turkish):
    env = {**turkish, "PMTAP_TIMELINE_MIN_DURATION": "0.5h", "PMTAP_BACKENDS": "cpu"}
    flags = ["-s", "MAX-DEPTH=1", "-s", "cpu.events = minor-faults page-faults", "-s", "timeline=y"]
    result = job.pmtap("run", "-q", "-o", "out", *flags, USER, env=env)
    assert (result.stdout, result.stderr) == ("0,5\n", "")
    assert_clean_result(job)


def test_a_decimal_comma_is_refused_even_where_it_is_usual(job, way, turkish):
    stderr = start(job, way, "flush_interval = 0,5s", turkish, status=1).stderr
    assert "a.conf:1: flush_interval must be a time with its unit, such as 10ms or 0.5s" in stderr


MISTAKES = {
    "bufer_size = 8M": "unknown key 'bufer_size'; did you mean 'buffer_size'?",
    "buffer = 8M": "unknown key 'buffer'; did you mean 'buffer_size'?",
    "events = cycles": "unknown key 'events'; did you mean 'cpu.events'?",
    "[cpu]\nevnts = cycles": "unknown key 'cpu.evnts'; did you mean 'cpu.events'?",
    "[cpu]\nmax = 3": "unknown key 'cpu.max'; choose from: cpu.events",
    "[schedule]\nactiv = 3": "unknown key 'schedule.activ'; did you mean 'schedule.active'?",
    "[shedule]\nactive = 3": "unknown section 'shedule'; did you mean 'schedule'?",
    "[cpu]\nmax_depth = 1": "'max_depth' belongs above the first section",
    "[cpu]\nevents = cycels": "unknown event 'cycels'; did you mean 'cycles'?",
    "[cpu]\nevents = task-clock please": "unknown event 'please'",
    "backends = cpu, sytem": "has no backend 'sytem'; did you mean 'system'?",
    "backends = none, cpu": "backends must be either none or a list of backends, not 'none, cpu'",
    "backends = auto NONE": "backends must be either none or a list of backends, not 'auto NONE'",
    "backends = ,": "backends must be either none or a list of backends, not ','",
    "backends = cpu ./a.so": "; is a comma missing?",
    "when_full = wiat": "when_full is drop or wait, not 'wiat'; did you mean 'wait'?",
    "when_full = wait forever": "not 'wait forever'; did you mean 'wait'?",
    "timeline = of": "timeline must be on or off, not 'of'",
    "timeline = off please": "timeline must be on or off, not 'off please'",
    "timeline =": "timeline must be on or off, not ''",
    "buffer_size = 8M each": "buffer_size must be a size such as 512K or 8M, not '8M each'",
    "buffer_size = 8": "buffer_size must be at least 1024, not '8'",
    "flush_interval = 5": "flush_interval must be a time with its unit",
    "max_depth = 1.000": "max_depth must be a whole number, not '1.000'",
    "max_depth = -1": "max_depth must be a whole number, not '-1'",
    "timeline_ranks = 0 1": "timeline_ranks must be all or a list such as 0,4-7, not '0 1'",
    "[system]\ninterval = often": "system.interval must be a time with its unit",
    "run_id = job-$SLURM_JOB_ID": "a $VARIABLE is not expanded here",
    "run_id = a max_depth = 1": "a line holds one KEY = VALUE",
    'run_id = "a" b': "only a comma or a comment may follow a closing quote",
    '[cpu]\nevents = "faults" "cs"': "only a comma or a comment may follow a closing quote",
    '[cpu]\nevents = "faults", "cs': "a quoted value needs its closing quote",
    "buffer_size = 8X#why": "buffer_size must be a size such as 512K or 8M, not '8X'",
    "max_depth = 1;timeline=off": "max_depth must be a whole number, not '1;timeline=off'",
    "max_depth: 1": "expected KEY = VALUE",
    "[cpu": "a section heading is a name in [brackets], alone on its line",
    "output = elsewhere": "'output' is already set on line 1",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_file_and_line(job, way, mistake):
    config = f"output = out\r\n# a comment\r\n\r\n{mistake}\r\n"
    result = start(job, way, config, status=1)
    complaint, *rest = result.stderr.splitlines()
    assert complaint.startswith(f"pmtap: a.conf:{config.count(chr(10))}: ")
    assert MISTAKES[mistake] in complaint
    if way == "run":
        assert (rest, result.stdout, job.out.exists()) == ([NOT_STARTED], "", False)
    else:
        assert [line for line in rest if "a.conf" in line] == []
        assert result.stdout == "0.5\n"
        process = job.process()
        assert calls(process) == CALLS
        assert any(MISTAKES[mistake] in message["text"] for message in process["messages"])


BACKENDS = ", ".join(sorted(plugin.stem for plugin in (BUILD / "lib/pmtap").glob("*.so")))
SHIPPED = ", ".join(sorted(c.stem for c in ROOT.glob("plugins/*/*.c") if c.stem == c.parent.name))
FAR_OFF = {
    "backends = quantum": f"has no backend 'quantum'; choose from: auto, none, {BACKENDS}",
    "backends = gpu": f"has no backend 'gpu'; choose from: auto, none, {BACKENDS}",
    "[quantum]\nevents = a": f"unknown section 'quantum'; choose from: schedule, io, {SHIPPED}",
    "[schedule]\nrate = 1": "unknown key 'schedule.rate'",
    "colour = red": "unknown key 'colour'",
    "when_full = block": "when_full is drop or wait, not 'block'",
    "[cpu]\nevents = temperature": "unknown event 'temperature'",
    "[system]\ninterval = 0": "system.interval must be at least 1ms, not '0'",
}


@pytest.mark.parametrize("mistake", FAR_OFF)
def test_no_word_is_suggested_when_none_is_near(job, way, mistake):
    stderr = start(job, way, mistake, status=1).stderr
    assert FAR_OFF[mistake] + "\n" in stderr


def test_a_far_off_variable_of_a_backend_gets_its_keys(job, way):
    stderr = start(job, way, "", {"PMTAP_SYSTEM_RATE": 1}, status=1).stderr
    assert "PMTAP_SYSTEM_RATE: unknown key 'system_rate'; choose from: system.interval\n" in stderr


@pytest.mark.parametrize(
    "preset, advice",
    [
        ("PAPI_TOT_CYC", "the closest generic event is 'cycles'"),
        ("papi_tot_ins", "the closest generic event is 'instructions'"),
        ("PAPI_BR_MSP", "the closest generic event is 'branch-misses'"),
        ("PAPI_DP_OPS", "use the CPU's own event, which papi_avail -e names"),
    ],
)
def test_a_papi_preset_gets_its_generic_event(job, way, preset, advice):
    stderr = start(job, way, f"cpu.events = {preset}", status=1).stderr
    complaint = f"pmtap: a.conf:1: '{preset}' is a PAPI preset, not an event; {advice}"
    complaint += "; or count it with backends = papi and papi.events"
    assert stderr.splitlines() == [complaint] + [NOT_STARTED] * (way == "run")


def test_every_mistake_is_named_at_once(job, way):
    config = "bufer_size = 8M\ntimeline = on off\n[cpu]\nevents = cycels\n"
    stderr = start(job, way, config, status=1).stderr
    assert sorted(re.findall(r"a\.conf:(\d): ", stderr)) == ["1", "2", "4"]


def test_a_file_full_of_mistakes_does_not_flood_the_terminal(job, way):
    lines = start(job, way, "prose, and no config\n" * 1000, status=1).stderr.splitlines()
    assert len([line for line in lines if "a.conf" in line]) == 20
    assert lines.count("pmtap: further bad settings are not shown") == 1


def test_a_mistake_cannot_drive_the_terminal(job, way):
    stderr = start(job, way, "time\x1b[2Jline%n%s = on", status=1).stderr
    assert "unknown key 'time\\x1b[2jline%n%s'" in stderr and "\x1b" not in stderr


def test_an_unknown_event_is_not_swapped_for_the_default(job):
    start(job, "linked", "output = out\nbackends = cpu\n[cpu]\nevents = cycels, minor-faults\n")
    metrics = regions(job.process())["outer"]["metrics"]
    assert [name for name in metrics if metrics[name]["status"] != "absent"] == ["minor-faults"]


@plain_build_only  # TSan does not let the child of a threaded process start threads
def test_forked_children_and_other_ranks_do_not_repeat_a_warning(job):
    env = job.settings({"PMTAP_CONFIG": save(job, "bufer_size = 8M")})
    assert job.run(USER, "fork", env=env).stderr.count("bufer_size") == 1
    assert job.run(USER, env={**env, "RANK": 3, "WORLD_SIZE": 4}).stderr == ""
    assert len(job.recordings()) == 3


@pytest.mark.parametrize("strict, recordings", [("off", 1), ("on", 0)])
def test_init_returns_the_mistake_and_strict_records_nothing(job, strict, recordings):
    name = save(job, f"output = out\nstrict = {strict}\nbufer_size = 8M\n")
    assert job.run(USER, "init", name, env=C_LOCALE).stdout == "init -6\n0.5\n"
    assert len(job.recordings()) == recordings


@pytest.mark.parametrize(
    "path, complaint",
    [
        ("absent.conf", "cannot read the config file absent.conf: No such file or directory"),
        (".", "cannot read the config file .: Is a directory"),
        ("binary", "binary:1: this is not a text file"),
        ("/dev/zero", "/dev/zero: a config file holds at most 65536 bytes"),
    ],
)
def test_what_is_no_config_file_gets_one_sentence(job, path, complaint):
    save(job, b"\x7fELF\2\1\1\0\0\0\n\n\n", "binary")
    result = job.pmtap("run", "-c", path, USER, status=1)
    assert result.stderr.splitlines() == [f"pmtap: {complaint}", NOT_STARTED]
    assert job.record("config_user", config=path).stderr == f"pmtap: {complaint}\n"
    assert calls(job.process()) == CALLS


@pytest.mark.parametrize(
    "flag, complaint",
    [
        ("bufer_size=8M", "-s: unknown key 'bufer_size'; did you mean 'buffer_size'?"),
        ("cpu_events=cycles", "-s: unknown key 'cpu_events'; did you mean 'cpu.events'?"),
        ("cpu.events=cycels", "-s: unknown event 'cycels'; did you mean 'cycles'?"),
        ("timeline=of", "-s: timeline must be on or off, not 'of'"),
        ("=on", "-s needs KEY=VALUE, not '=on'"),
    ],
)
def test_a_bad_flag_is_refused(job, flag, complaint):
    result = job.pmtap("run", "-s", flag, USER, status=1)
    assert result.stderr.splitlines() == [f"pmtap: {complaint}", NOT_STARTED]


@pytest.mark.parametrize(
    "wrong, right",
    [
        ("BUFFERSIZE", "BUFFER_SIZE"),
        ("BACKEND", "BACKENDS"),
        ("OUT", "OUTPUT"),
        ("OUTPUT_DIR", "OUTPUT"),
        ("CONF", "CONFIG"),
        ("CONFIG_FILE", "CONFIG"),
        ("EVENTS", "CPU_EVENTS"),
        ("CPU.EVENTS", "CPU_EVENTS"),
        ("SYSTEM_INTERVALL", "SYSTEM_INTERVAL"),
        ("SHEDULE_WAIT", "SCHEDULE_WAIT"),
    ],
)
def test_a_misspelt_variable_is_named(job, way, wrong, right):
    stderr = start(job, way, "", {f"PMTAP_{wrong}": 1}, status=1).stderr
    assert f"pmtap: PMTAP_{wrong}: unknown variable; did you mean PMTAP_{right}?\n" in stderr


def test_variables_of_a_module_file_and_settings_of_unchosen_backends_pass(job, way):
    names = ["ROOT", "HOME", "DIR", "PATH", "LIB", "VERSION", "RANK", "SIZE", "SYSTEM_INTERVAL"]
    env = {f"PMTAP_{name}": "1s" for name in names}
    assert start(job, way, "backends = none\n[cpu]\nevents = cycles\n", env).stderr == ""


SOURCES = ["site", "file", "variable", "flag"]


@pytest.mark.parametrize("strongest", SOURCES)
def test_flag_beats_variable_beats_file_beats_site_file(job, way, strongest):
    """Each source names the run and the event, and sets one key that no other does."""
    given = SOURCES[: SOURCES.index(strongest) + 1 if strongest != "flag" or way == "run" else 3]
    events = dict(zip(SOURCES, ["page-faults", "minor-faults", "major-faults", "task-clock"]))
    own_keys = dict(zip(SOURCES, ["max_paths", "max_names", "max_threads", "max_depth"]))
    env, flags = {"PMTAP_OUTPUT": "out"}, []
    for source in given:
        settings = {"run_id": source, "cpu.events": events[source], own_keys[source]: 77}
        lines = [f"{key}={value}" for key, value in settings.items()]
        if source == "flag":
            flags = [word for line in lines for word in ("-s", line)]
        elif source == "variable":
            env.update({"PMTAP_" + k.upper().replace(".", "_"): v for k, v in settings.items()})
        else:
            variable = "PMTAP_SITE_CONFIG" if source == "site" else "PMTAP_CONFIG"
            env[variable] = save(job, "\n".join(lines), source)
    if way == "run":
        job.pmtap("run", *flags, USER, env=env)
    else:
        job.run(USER, env=env)
    process = job.process()
    assert process["run"] == given[-1]
    assert list(regions(process)["outer"]["metrics"]) == [events[given[-1]]]
    assert all(process["properties"][f"config.{own_keys[source]}"] == "77" for source in given)


def test_a_file_beats_a_site_file_that_is_a_pipe(job):
    site, flags = "run_id = site\noutput = out", ["-c", save(job, "run_id = file")]
    job.pmtap("run", *flags, USER, input=site, env={"PMTAP_SITE_CONFIG": "/dev/stdin"})
    assert job.process()["run"] == "file"


def test_the_user_s_file_beats_the_program_s_own(job):
    own = save(job, "output = out\nrun_id = own", "own.conf")
    job.run(USER, "init", own, env={"PMTAP_CONFIG": save(job, "run_id = user")})
    assert job.process()["run"] == "user"


def test_a_bad_or_empty_variable_leaves_the_file_s_value(job):
    stderr = start(job, "linked", CLEAN, {"PMTAP_MAX_DEPTH": "deep", "PMTAP_OUTPUT": ""}).stderr
    assert stderr == "pmtap: PMTAP_MAX_DEPTH: max_depth must be a whole number, not 'deep'\n"
    assert_clean_result(job)


def test_neither_a_site_file_nor_one_in_the_working_directory_turns_recording_on(job):
    for name in ("pmtap.conf", ".pmtap.conf", "pmtap.ini", "site"):
        save(job, "output = out\nbufer_size = 8M\n", name)
    before = set(job.dir.iterdir())
    assert job.run(USER, env={"PMTAP_SITE_CONFIG": "site", "PMTAP_TIMELINE": "on"}).stderr == ""
    assert set(job.dir.iterdir()) == before


@pytest.mark.parametrize(
    "written, directory",
    [
        ("my runs/résumé", "my runs/résumé"),
        ("run#3 # the third", "run#3"),
        ("8M#3 # the third", "8M#3"),
        ('" a # b "', "a # b"),
        ("'$HOME'", "$HOME"),
        ("lr=0.1,n=4", "lr=0.1,n=4"),
        ("~/runs", "home/runs"),
    ],
)
def test_a_path_is_taken_as_written(job, way, written, directory):
    config = f"backends = none\noutput = {written}"
    assert start(job, way, config, {"HOME": job.dir / "home"}).stderr == ""
    assert len(list((job.dir / directory).glob("*.pmtap"))) == 1
