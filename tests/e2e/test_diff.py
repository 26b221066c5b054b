"""What `pmtap diff` compares, and how it shows that."""

from html.parser import HTMLParser

import pytest
from comparing import GATE, MS, cells, compare, process, rows, text, values
from comparing import write_ranks, write_sides
from device_recording import DeviceProcess
from recording import COPY, COUNT


def test_regions_meet_by_path_and_not_by_position_or_name(job):
    a = {"x": 300, "x/pack": 100, "y": 200, "y/pack": 40, "old": 7, "old/inner": 2}
    b = {"new": 9, "y": 400, "y/pack": 30, "x": 300, "x/pack": 125}
    write_sides(job, a, b)
    diff = compare(job)
    assert diff["comparable"] and diff["gate"] is None
    assert [(path, row["change"], row["percent"]) for path, row in rows(diff).items()] == [
        ("", "same", 0),
        ("y", "worse", 100),
        ("y/pack", "better", -25),
        ("x", "same", 0),
        ("x/pack", "worse", 25),
        ("new", "added", None),
        ("old", "removed", None),
        ("old/inner", "removed", None),
    ]
    assert values(rows(diff)["new"]) == (None, 9 * MS) and rows(diff)["new"]["difference"] is None
    assert values(rows(compare(job, "--flat"))["pack"]) == (140 * MS, 155 * MS)
    assert list(rows(compare(job, "--root", "x"))) == ["x", "x/pack"]
    assert list(rows(compare(job, "--root", "old"))) == ["old", "old/inner"]
    shown = text(job)
    assert cells(shown, "y") == ["200 ms", "400 ms", "+200 ms", "+100.0%", "worse"]
    assert cells(shown, "new") == ["9.00 ms", "added"]
    assert "x/pack went from 100 ms to 125 ms (+25.0%, worse)." in shown
    assert "Added regions: new.\n  Removed regions: old.\n" in shown


def test_a_slash_in_a_name_is_no_path(job):
    flat = process({})
    flat.region("x/y", MS)
    write_sides(job, {"x": 2, "x/y": 1}, flat)
    changes = {tuple(row["path"]): row["change"] for row in compare(job)["regions"]}
    assert changes["x", "y"] == "removed" and changes["x/y",] == "added"


def counted(ms, calls, instructions, cycles, flops):
    made = process({})
    made.counter("instructions")
    made.counter("cycles")
    made.formula("CPI", "c / i", {"c": "cycles", "i": "instructions"}, by="cpu")
    solve = made.region("solve", ms * MS, calls, values=(instructions, cycles))
    made.region("inner", 100 * MS, up=solve, values=(10, 10))
    made.tally(COUNT, "flops", [flops], up=solve)
    made.tally(COUNT, "time", [flops // 100], up=solve)
    return made


@pytest.mark.parametrize(
    "metric, expected, change",
    [
        ("time", (400 * MS, 500 * MS), "worse"),
        ("self", (300 * MS, 400 * MS), "worse"),
        ("calls", (4, 10), "worse"),
        ("per-call", (100 * MS, 50 * MS), "better"),
        ("cycles", (1000, 4000), "worse"),
        ("IPC", (2, 0.25), "worse"),
        ("CPI", (0.5, 4), "higher"),
        ("flops", (800, 2000), "higher"),
        ("flops/s", (2000, 4000), "better"),
        ("metric:time", (8, 20), "higher"),
    ],
)
def test_any_metric(job, metric, expected, change):
    write_sides(job, counted(400, 4, 2000, 1000, 800), counted(500, 10, 1000, 4000, 2000))
    solve = rows(compare(job, "--metric", metric))["solve"]
    assert (values(solve), solve["change"]) == (pytest.approx(expected), change)


def test_the_slowest_rank_shows_what_the_mean_hides(job):
    write_ranks(job.dir / "a", [{"solve": 100}, {"solve": 100}])
    write_ranks(job.dir / "b", [{"solve": 40}, {"solve": 160}])
    assert rows(compare(job))["solve"]["change"] == "same"
    assert rows(compare(job, "--metric", "max-time"))["solve"]["percent"] == 60
    assert rows(compare(job, "--rank", "0"))["solve"]["percent"] == -60


def on_device(ms, dram, name):
    made = DeviceProcess(ticks=100 * MS)
    gpu = made.device("gpu0", uuid="A")
    made.main.begin(0, "launch")
    made.work(gpu, "gemm", MS, (1 + ms) * MS, values={"dram": dram})
    made.work(gpu, name, 60 * MS, 62 * MS, category=COPY)
    made.main.end(1000)
    return made


def test_kernels_and_device_time(job):
    write_sides(job, on_device(20, 300, "HtoD"), on_device(30, 150, "DtoH"))
    found = {row["name"]: (row["category"], *values(row)) for row in compare(job)["kernels"]}
    assert found == {
        "gemm": ("kernel", 20 * MS, 30 * MS),
        "HtoD": ("copy", 2 * MS, None),
        "DtoH": ("copy", None, 2 * MS),
    }
    assert values(rows(compare(job, "--metric", "device"))["launch"]) == (22 * MS, 32 * MS)
    assert [values(row) for row in compare(job, "--metric", "dram")["kernels"]] == [(300, 150)]
    assert "regressed: kernel gemm" in text(job, *GATE, "--min-time", "10ms", status=3)


def test_energy_is_an_estimate_by_region(job):
    for side, joules in (("a", 100), ("b", 150)):
        made = DeviceProcess(ticks=100 * MS)
        made.main.region(0, 40 * MS, "solve")
        made.samples(made.device("gpu0", uuid="A"), "energy", {0: 7, 100 * MS: 7 + joules})
        made.write(job.dir / side)
    options = ("--metric", "energy", *GATE)
    found = rows(compare(job, *options, "--allow", "estimated", status=3))
    assert values(found[""]) == pytest.approx((100, 150))
    assert values(found["solve"]) == pytest.approx((40, 60))
    assert found["solve"]["b"]["status"] == "estimated"


def test_busy_cpus_are_neither_better_nor_worse(job):
    for side, busy_ms in (("a", 100), ("b", 25)):
        made = process({})
        made.counter("task-clock", unit="ns")
        made.region("solve", 100 * MS, values=[busy_ms * MS])
        made.write(job.dir / side)
    solve = rows(compare(job, "--metric", "CPUs"))["solve"]
    assert (values(solve), solve["change"]) == ((1, 0.25), "lower")


def test_repeated_runs_give_a_median_and_a_spread(job):
    a = [{"noisy": ms, "slow": ms} for ms in (100, 90, 110)]
    b = [{"noisy": 104, "slow": 130, "rare": 5}, {"noisy": 108, "slow": 120}]
    write_sides(job, a, b)
    found = rows(compare(job, "--run", "all"))
    assert values(found["noisy"]) == (100 * MS, 106 * MS)
    assert (found["noisy"]["a"]["low"], found["noisy"]["a"]["high"]) == (90 * MS, 110 * MS)
    assert (found["noisy"]["change"], found["slow"]["change"]) == ("within spread", "worse")
    assert (found["rare"]["b"]["value"], found["rare"]["b"]["status"]) == (5 * MS, "estimated")
    shown = text(job, "--run", "all")
    assert cells(shown, "noisy")[3:] == ["+6.0%", "20.0%", "3.8%", "within spread"]
    newest = compare(job)
    assert values(rows(newest)["slow"]) == (110 * MS, 120 * MS)
    assert "A: only the newest of 3 runs" in newest["warnings"][0]


def test_with_enough_runs_one_outlier_hides_no_change(job):
    write_sides(job, [{"f": ms} for ms in (*range(100, 107), 900)], [{"f": 150}] * 2)
    found = rows(compare(job, "--run", "all"))["f"]
    assert (found["a"]["low"], found["a"]["high"], found["change"]) == (101 * MS, 106 * MS, "worse")


def test_one_path_gives_its_last_two_runs(job):
    process({"f": 1}, run_id="r1").write(job.out)
    assert "no earlier run" in job.pmtap("diff", job.out, status=1).stderr
    for ms in (2, 3):
        process({"f": ms}, run_id=f"r{ms}").write(job.out)
    for options, a, b in (((), 2, 3), (("--run-b", "r2"), 1, 2), (("--run-a", "r1"), 1, 3)):
        assert values(rows(compare(job, *options, paths=[job.out]))["f"]) == (a * MS, b * MS)


def test_folding_keeps_what_changed_with_its_callers(job):
    same = {f"r{number}": 10 for number in range(60)}
    write_sides(job, {**same, "up": 2, "up/down": 1}, {**same, "up": 2, "up/down": 1.5})
    shown = text(job)
    assert cells(shown, "down")[-1] == "worse" and cells(shown, "up")[-1] == "same"
    assert cells(shown, "37 more") == []
    assert text(job, "--all").count("same\n") == 62


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_page_has_the_figures_and_keeps_names_as_text(job):
    name = '<img src=x onerror="f()">&amp;'
    write_sides(job, {name: 100}, process({name: 200}, command="app\0<img>\0"))
    page = Page(text(job, "--format", "html", *GATE, "--allow", "arguments", status=3))
    assert [tag for tag, _ in page.tags if tag in ("img", "script")] == ["script"]
    assert page.texts.count(name) == 2 and page.texts.count("+100.0%") == 2
    assert "Gate failed: worse by over 5% in 1 of 2 rows" in page.texts
    bars = [found for _, found in page.tags if found.get("class", "").startswith("area")]
    a, b = [float(bar["width"][:-1]) for bar in bars]
    assert b == 2 * a > 0
    assert ("tr", {"class": "worse", "style": "--depth:1"}) in page.tags
    assert rows(compare(job))[name]["percent"] == 100


@pytest.mark.parametrize(
    "words, status, complaint",
    [
        ("--metric cycels a b", 1, "did you mean 'cycles'"),
        ("--root slove a b", 1, "no region 'slove'"),
        ("a nowhere", 1, "B: "),
        ("-o /dev/full --fail-above 5% a b", 1, "No space left"),
        ("--fail-above 0.05 a b", 2, "such as 5%"),
        ("--fail-above -5% a b", 2, "such as 5%"),
        ("--fail-above nan% a b", 2, "such as 5%"),
        ("--min-time 10 a b", 2, "with its unit"),
        ("--metric time --metric cycles a b", 2, "--metric"),
        ("--allow added a b", 2, "goes with --fail-above"),
        ("--run all a", 2, "with one path"),
        ("a b a", 2, "two paths"),
    ],
)
def test_mistakes_are_named(job, words, status, complaint):
    write_sides(job, counted(400, 1, 20, 20, 1), counted(400, 1, 20, 20, 1))
    assert complaint in job.pmtap("diff", *words.split(), status=status).stderr


def test_real_programs(job):
    for side, repeats in (("a", 2), ("b", 3)):
        lines = ["begin main", *["begin step", "end step"] * repeats, "end main"]
        job.script(lines, output=job.dir / side)
    diff = compare(job, "--metric", "calls", *GATE, status=3)
    assert diff["comparable"]
    percents = {path: row["percent"] for path, row in rows(diff).items()}
    assert percents == {"main": 0, "main/step": 50}
    job.script(lines, output=job.dir / "c", timeline="off")
    (mismatch,) = compare(job, paths=("b", "c"))["mismatches"]
    assert mismatch["text"] == "timeline: none in A, off in B"
