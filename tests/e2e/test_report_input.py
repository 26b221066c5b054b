"""`pmtap report` on bad paths, options, files and names."""

import csv
import io
import json
import os
import random
import re
import tarfile

import pytest
from harness import PMTAP, calls, plain_build_only
from recording import (
    CHECKPOINT,
    CHUNK_HEADER_SIZE,
    CLEAN,
    COUNT,
    GAUGE,
    HEADER_SIZE,
    PADDING,
    PROFILE,
    SAMPLE,
    SPAN,
    STRAY_END,
    TIMELINE,
    Recording,
    chunk,
    file_header,
)

FORMS = [[], ["--flat", "--all"], ["--by", "thread"], ["--stacks"]]


def small():
    recording = Recording()
    recording.region("main", calls=7)
    return recording


def complaint(job, *arguments, status=1):
    result = job.pmtap("report", *arguments, status=status)
    (line,) = result.stderr.splitlines()
    assert result.stdout == ""
    return line


def test_a_useless_path_gets_one_sentence(job):
    (job.dir / "folder").mkdir()
    (job.dir / "empty").touch()
    (job.dir / "notes.pmtap").write_text("not a recording\n" * 20)
    (job.dir / "future").write_bytes(file_header(bytes(16), version=2))
    os.mkfifo(job.dir / "pipe")
    assert complaint(job, "nowhere") == "pmtap: nowhere does not exist"
    assert complaint(job, "folder") == "pmtap: there are no pmtap recordings in folder"
    assert complaint(job, "empty") == "pmtap: empty is empty"
    assert complaint(job, "notes.pmtap") == "pmtap: notes.pmtap is not a pmtap recording"
    assert "newer pmtap" in complaint(job, "future")
    assert "neither a file nor a directory" in complaint(job, "pipe")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "name a recording"),
        (["--format", "xml", "."], "'xml'"),
        (["--rank", "3-1", "."], "'3-1'"),
        (["--by", "host", "."], "'host'"),
        (["--stacks", "--flat", "."], "--stacks"),
        (["--nonsense", "."], "'--nonsense'"),
        ([".", "--root"], "--root needs a value"),
    ],
)
def test_misuse_is_named(job, arguments, cause):
    assert cause in complaint(job, *arguments, status=2)


def test_recordings_are_found_once_at_any_depth_and_by_content(job):
    path = small().write(job.out.joinpath(*"abcdefgh"), "renamed.txt")
    (job.out / "loop").symlink_to(job.out)
    (job.out / "again").symlink_to(path)
    (job.out / "job.log").write_text("hello")
    small().write(job.out, ".pmtap-unfinished")
    report = job.report(path)
    assert ([calls(one) for one in report["processes"]], report["warnings"]) == ([{"main": 7}], [])


def report_of_each(job, variants):
    """Reports one file for each variant of a recording, in one go. Maps them to their process."""
    job.out.mkdir()
    for name, content in variants.items():
        (job.out / f"{name}.pmtap").write_bytes(content)
    report = job.report("--run", "all")
    found = {int(re.findall(r"\d+", one["recordings"][0])[-1]): one for one in report["processes"]}
    warned = {int(name) for name in re.findall(r"(\d+)\.pmtap is", " ".join(report["warnings"]))}
    return found, warned


def test_a_file_cut_at_any_byte_gives_what_is_intact_and_a_warning(job):
    timeline = chunk(TIMELINE, bytes(20))
    size = len(small().encode(timeline))
    found, warned = report_of_each(job, {at: small().encode(timeline)[:at] for at in range(size)})
    assert set(found) == set(range(HEADER_SIZE + len(small().profile(2, size)), size))
    assert all((one["ended"], calls(one)) == ("truncated", {"main": 7}) for one in found.values())
    assert warned == set(found)
    assert "truncated" in complaint(job, job.out / "100.pmtap")


def test_damage_to_any_byte_never_changes_a_total(job):
    size = len(small().encode())
    variants = {at: bytearray(small().encode()) for at in range(size)}
    for at, content in variants.items():
        content[at] ^= 0x55
    found, warned = report_of_each(job, variants)
    assert [calls(found[at]) for at in range(size)] == [{"main": 7}] * size
    profile = range(HEADER_SIZE, HEADER_SIZE + len(small().profile(2, size)))
    assert warned >= {*range(36), *profile}


def without_its_start(job, name, zeros):
    recording = small()
    job.out.mkdir(exist_ok=True)
    (job.out / name).write_bytes(bytes(zeros) + recording.profile() + chunk(PADDING, b""))
    return job.out / name


@pytest.mark.parametrize("name, zeros", [("a.pmtap", 512), ("a.pmtap", 1 << 20), ("moved", 4096)])
def test_a_recording_that_lost_its_start_is_found_beside_others(job, name, zeros):
    path = without_its_start(job, name, zeros)
    small().write(job.out)
    report = job.report("--run", "all")
    assert [calls(one) for one in report["processes"]] == [{"main": 7}] * 2
    (warning,) = report["warnings"]
    assert f"{name} is damaged" in warning
    assert "will not be overwritten" in complaint(job, "-o", path, job.out)


def test_another_file_is_searched_to_its_end_only_if_it_is_named(job):
    path = without_its_start(job, "data", 1 << 20)
    assert "no pmtap recordings" in complaint(job, job.out)
    assert "main" in job.pmtap("report", path).stdout


def test_an_archive_of_recordings_is_not_a_damaged_one(job):
    with tarfile.open(job.dir / "all.tar", "w") as archive:
        for _ in range(2):
            archive.add(small().write(job.out))
    assert complaint(job, "all.tar") == "pmtap: all.tar is not a pmtap recording"


def test_whatever_is_named_like_a_recording_and_gives_nothing_gets_a_warning(job):
    small().write(job.out)
    (job.out / "empty.pmtap").touch()
    (job.out / "link.pmtap").symlink_to("nowhere")
    os.mkfifo(job.out / "pipe.pmtap")
    (job.out / "zeros.pmtap").write_bytes(bytes(9000))
    (job.out / "zeros.dat").write_bytes(bytes(9000))
    named = [re.search(r"(\w+)\.pmtap:", line)[1] for line in job.report()["warnings"]]
    assert named == ["empty", "link", "pipe", "zeros"]


def test_a_damaged_profile_falls_back_to_the_checkpoint_before_it(job):
    recording = small()
    recording.ending = CHECKPOINT
    earlier = recording.profile()
    recording.ending = CLEAN
    recording.region("later")
    path = recording.write(job.out, earlier=earlier)
    assert calls(job.process()) == {"main": 7, "later": 1}
    path.write_bytes(path.read_bytes().replace(b"later", b"LATER"))
    assert (job.process()["ended"], calls(job.process())) == ("truncated", {"main": 7})
    assert "damaged" in job.report()["warnings"][0]


def test_a_recording_from_a_sink_is_scanned_past_junk_and_unknown_data(job):
    recording = small()
    first = recording.profile(1)
    recording.region("later")
    recording.add(99, "a record of the future")
    job.out.mkdir()
    parts = [first, b"junk", chunk(77, b"?", flags=1), recording.profile(2)]
    (job.out / "stream").write_bytes(file_header(recording.id) + b"".join(parts))
    assert calls(job.process()) == {"main": 7, "later": 1}
    damaged, unknown = job.report()["warnings"]
    assert "damaged" in damaged and "newer pmtap" in unknown


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="needs a kernel that counts I/O")
def test_the_timeline_is_not_read(job):
    small().write(job.out, timeline=chunk(TIMELINE, bytes(10)) * 400_000)
    # A shell's figures take in those of the children that it has waited for.
    script = '"$@" > /dev/null && cat /proc/$$/io; exit'
    figures = job.run("sh", "-c", script, "sh", PMTAP, "report", job.out).stdout
    assert 0 < int(re.search(r"rchar: (\d+)", figures)[1]) < 400_000


def with_everything_called(name):
    recording = Recording(0, 2, run_id="job", host=name, command=name + b"\0")
    recording.counter(name, unit=name)
    recording.metric(name + b"?", status=-2, reason=name)
    recording.thread(0, 1, name)
    outer = recording.region(name, 10**9, values=[5], opened_at=0)
    inner = recording.region(name, 10**8, up=outer, values=[2])
    recording.region(name, context=outer, slot=1)
    for kind in (COUNT, GAUGE, SPAN, STRAY_END):
        recording.tally(kind, name, [1, 2], up=inner)
    recording.tally(SAMPLE, recording.metric(name, name), [0, 3], track=recording.track(name))
    recording.message(name)
    recording.steps([5, 6])
    recording.cost(10)
    return recording


def test_profiles_with_valid_checksums_and_random_fields_are_survived(job):
    chance = random.Random(1)
    job.out.mkdir()
    for index in range(600):
        recording = with_everything_called(b"x")
        payload = bytearray(recording.profile()[CHUNK_HEADER_SIZE:])
        for _ in range(chance.randint(1, 3)):
            payload[chance.randrange(len(payload))] = chance.choice([0, 1, 2, 3, 0x7F, 0xF0, 0xFF])
        (job.out / str(index)).write_bytes(file_header(recording.id) + chunk(PROFILE, payload))
    assert 100 < len(job.report("--run", "all", "--by", "thread")["processes"]) < 600
    for form in FORMS + [["--format", "csv"]]:
        text = job.pmtap("report", "--run", "all", *form, job.out).stdout
        assert not re.search(r"\b(nan|inf)\b", text)


NAMES = {
    "punctuation": b'a"b\\c,d;e %s%n $(x)',
    "controls": b"one\ntwo\r\t\x1b[2J\x07\x7f",
    "wide": "\u8ba1\u7b97".encode() * 60,
    "reordering": "a\u202eb\u009b".encode(),
    "not UTF-8": b"\xff\xc0\x80\xed\xa0\x80\xe8",
    "like an escape": b"\\x41",
    "formula": b"=1+1",
    "empty": b"",
    "longest": bytes(range(256)) * 16,
}


def unescaped(text):
    return re.sub(rb"\\x([0-9a-f]{2})", lambda found: bytes([int(found[1], 16)]), text.encode())


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_a_name_stays_text(job, name):
    with_everything_called(name).write(job.out)
    result = job.pmtap("report", "--format", "json", job.out)
    (process,) = json.loads(result.stdout.encode())["processes"]
    assert unescaped(process["regions"][0]["path"][0]) == name == unescaped(process["host"])

    result = job.pmtap("report", "--format", "csv", job.out)
    header, *rows = csv.reader(io.StringIO(result.stdout), strict=True)
    assert {len(row) for row in rows} == {len(header)}
    assert unescaped(rows[0][header.index("name")].removeprefix("'")) == name

    texts = [job.pmtap("report", *form, job.out).stdout for form in FORMS]
    for text in [result.stdout, result.stderr, *texts]:
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e\ud800-\udfff]", text)


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@SUM(A1)", "  =A1"])
def test_no_csv_cell_is_a_formula(job, name):
    with_everything_called(name.encode()).write(job.out)
    text = job.pmtap("report", "--format", "csv", job.out).stdout
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert "'" + name in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_output_goes_to_a_file_and_never_over_a_recording(job):
    path = small().write(job.out)
    assert job.pmtap("report", "-o", "report.txt", job.out).stdout == ""
    assert (job.dir / "report.txt").read_text() == job.pmtap("report", job.out).stdout
    assert "will not be overwritten" in complaint(job, "-o", path, job.out)
    assert "no/such" in complaint(job, "-o", "no/such", job.out)
    assert calls(job.process()) == {"main": 7}
    assert sorted(os.listdir(job.dir)) == ["out", "report.txt"]


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_a_full_disk_fails_the_command(job, form):
    small().write(job.out)
    with open("/dev/full", "w") as full:
        result = job.pmtap("report", "--format", form, job.out, stdout=full, status=1)
    assert result.stderr == "pmtap: cannot write standard output: No space left on device\n"


@plain_build_only  # TSan writes a file of its own at the start
def test_a_failed_write_leaves_the_earlier_file_even_behind_a_link(job):
    small().write(job.out)
    (job.dir / "kept").write_text("earlier")
    (job.dir / "link").symlink_to("kept")
    limited = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", PMTAP]
    result = job.run(*limited, "report", "-o", "link", job.out, status=1)
    assert result.stderr == "pmtap: cannot write link: File too large\n"
    assert (job.dir / "kept").read_text() == "earlier"
    assert sorted(os.listdir(job.dir)) == ["kept", "link", "out"]
    job.pmtap("report", "-o", "link", job.out)
    assert (job.dir / "link").is_symlink() and "main" in (job.dir / "kept").read_text()


def test_output_to_a_descriptor_goes_through_it(job):
    small().write(job.out)
    with open(job.dir / "redirected", "w+") as redirected:
        job.pmtap("report", "-o", "/dev/stdout", job.out, stdout=redirected)
        assert "main" in redirected.read()
