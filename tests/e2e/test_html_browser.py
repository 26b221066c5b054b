"""The HTML report in headless Chromium, as its reader uses it."""

import pytest
from browser import Browser
from comparing import write_sides
from device_recording import MS, DeviceProcess
from harness import plain_build_only, require
from html_page import Page
from io_recording import add_file
from pytest import approx
from recording import COUNT, GAUGE, Recording

pytestmark = plain_build_only  # the page is the same from any build

ROWS = "table tbody tr"
TREE = ["total", "solve", "sweep", "halo", "write", "setup"]
HOSTILE = [
    "</title></svg></table><script>document.title='taken'</script>",
    "<img src=x onerror=alert(1)>",
    "\" onclick=\"a()' &amp; <!--",
    "\u6c42\u89e3",
]


@pytest.fixture(scope="module")
def browser():
    with Browser(require("chromium")) as started:
        yield started


@pytest.fixture
def solver(job):
    """Two ranks, whose time per call is in another order, and unit, than their total."""
    for rank in range(2):
        process = Recording(rank=rank, size=2, ticks=10_000 * MS, run_id="job")
        process.counter("cycles", status=1, reason="a guess")
        process.counter("misses")
        solve = process.region("solve", (5000 + 2000 * rank) * MS, calls=100, values=[7, 8])
        process.region("sweep", 4000 * MS, calls=20_000, up=solve, values=[5, 6])
        process.region("halo", (500 + rank) * MS, calls=9, up=solve, values=[0, 0], read=0)
        process.region("write", 1500 * MS, calls=1, values=[1, 2])
        process.region("setup", 900 * MS, calls=1, values=[1, 2])
        process.write(job.out)
    return Page(job).path


def labels(browser):
    shown = browser.each(ROWS, "it.offsetHeight ? it.cells[0].textContent : null")
    return [label for label in shown if label]


def sort_by(browser, heading):
    browser.click("thead button", browser.each("thead button").index(heading))
    return labels(browser)


def test_figures_are_those_of_the_json_with_or_without_the_script(job, browser, solver):
    regions = {region["path"][-1]: region for region in job.report()["runs"][0]["regions"]}
    for runs_scripts in (True, False):
        browser.open(solver, runs_scripts)
        assert labels(browser) == TREE and bool(browser.each("button")) == runs_scripts
        headings, *rows = browser.each("tr", "[...it.cells].map(cell => cell.textContent)")
        for row in [dict(zip(headings, cells)) for cells in rows[1:]]:
            region = regions[row["region"]]
            assert float(row["total"]) == approx(region["mean_ns"] / 1e9, abs=0.00051)
            assert row["max@rank"] == f"{region['max_ns'] / 1e9:.3f}@{region['max_rank']}"
            assert 2 * int(row["calls"]) == region["calls"]
        assert browser.requests == [solver.resolve().as_uri()] and not browser.complaints


def test_siblings_are_sorted_by_value_and_then_put_back(browser, solver):
    browser.open(solver)
    assert sort_by(browser, "per call") == ["total", "write", "setup", "solve", "halo", "sweep"]
    assert sort_by(browser, "per call") == ["total", "solve", "sweep", "halo", "setup", "write"]
    assert browser.each("[aria-sort]", "it.ariaSort") == ["ascending"]
    assert sort_by(browser, "per call") == TREE
    assert sort_by(browser, "region") == ["total", "setup", "solve", "halo", "sweep", "write"]
    assert sort_by(browser, "misses")[1:4] == ["solve", "sweep", "halo"]
    assert sort_by(browser, "misses")[3:] == ["solve", "sweep", "halo"]  # absent is not zero
    assert not browser.complaints


def test_prefixes_count_in_sorting(job, browser):
    process = Recording()
    for name, value in {"a": 900_000, "b": 2e9, "c": -5, "d": 3e6, "e": 99_000}.items():
        process.tally(GAUGE, name, [value])
    process.write(job.out)
    assert sort_by(browser.open(Page(job).path), "mean") == ["total", *"bdaec"]


def test_a_comparison_is_sorted_by_the_size_of_its_percentages(job, browser):
    after = {"a": 109.5, "b": 60, "c": 100.01, "d": 250, "e": 95, "f": 116}
    write_sides(job, {**dict.fromkeys(after, 100), "g": 0}, {**after, "g": 50})
    job.pmtap("diff", "--format", "html", "--all", "-o", "diff.html", "a", "b")
    assert sort_by(browser.open(job.dir / "diff.html"), "relative") == ["total", *"gdfaceb"]


def test_sums_stay_last_and_a_name_is_never_taken_for_one(job, browser):
    process = Recording()
    for name, size in {"2 more": 50, "b": 10, "c": 90}.items():
        add_file(process, name, [size])
    process.write(job.out)
    shown = sort_by(browser.open(Page(job).path), "read")
    first = shown.index("c")
    assert shown[first:][:4] == ["c", "2 more", "b", "all files"]


def test_a_roofline_s_key_tells_its_dots_apart_and_fits_a_phone(job, browser):
    process = Recording()
    for n in range(10):
        node = process.region(f"{n}{'w' * 27}", (99 - n) * MS, within=(0, (99 - n) * MS))
        process.tally(COUNT, "flops", [1e9 * 2**n], up=node)
        process.tally(COUNT, "bytes", [1e9], up=node)
    process.write(job.out)
    browser.open(Page(job).path).resize(380, 700)
    keys = dict(browser.each(".plot .key", "[it.classList[1], it.textContent]"))
    named = [keys[colour] for colour in browser.each(".dot", "it.classList[1]")]
    assert named == [f"{n}{'w' * 27}" for n in range(7)] + ["3 others"] * 3
    assert max(browser.each(".plot text", "it.getBoundingClientRect().right")) <= 380


def test_the_keyboard_folds_rows_which_stay_folded(browser, solver):
    browser.open(solver).evaluate("document.querySelector('.fold').focus()")
    assert labels(browser.press("Tab", "Enter")) == ["total", "solve", "write", "setup"]
    assert sort_by(browser, "region") == ["total", "setup", "solve", "write"]
    assert labels(browser.click(".fold")) == ["total"]
    assert labels(browser.click(".fold")) == ["total", "setup", "solve", "write"]
    assert browser.each(".fold", "it.ariaExpanded") == ["true", "false"]


def test_the_icicle_zooms_by_keyboard_and_by_mouse(browser, solver):
    def widths():
        shown = "it.style.display ? 0 : it.width.baseVal.valueInSpecifiedUnits"
        return browser.each(".icicle svg svg", shown)

    browser.open(solver).evaluate("document.querySelector('.icicle svg').focus()")
    whole = widths()
    assert whole == approx([100, 60, 40, 5.005, 15, 9])
    browser.press("ArrowDown", "ArrowDown", "Enter")
    assert widths() == approx([100, 100, 4000 / 60, 500.5 / 60, 0, 0])
    assert browser.each("output") == ["solve: 6.00 s, 60.0% of the run; self 1.50 s"]
    browser.press("Escape")
    assert widths() == whole
    browser.click(".icicle svg svg", 4)
    assert widths() == [100, 0, 0, 0, 100, 0] and not browser.complaints


def luminance(colour):
    channels = [int(part) / 255 for part in colour[4:-1].split(",")]
    linear = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_three_standings_look_different_and_legible(browser, solver, scheme):
    browser.open(solver).prefer(scheme)
    paper = luminance(browser.each("section", "getComputedStyle(it).backgroundColor")[0])
    assert (paper < 0.5) == (scheme == "dark")
    look = "['color', 'fontStyle', 'backgroundImage'].map(name => getComputedStyle(it)[name])"
    looks = [browser.each(cell, look)[0] for cell in ("td", "td.estimated", "td.absent")]
    assert len({tuple(rest) for _, *rest in looks}) == 3  # even without colour
    for colour, *_ in looks:
        darker, lighter = sorted([paper, luminance(colour)])
        assert (lighter + 0.05) / (darker + 0.05) > 4.5


def test_names_stay_text_and_fit_a_phone(job, browser):
    names = [name.encode() for name in HOSTILE] + [b"bad\xff\x1b"]
    odd = HOSTILE[1]
    for rank in range(2):
        process = DeviceProcess(rank=rank, size=2, run_id=odd, host=odd, command=HOSTILE[0] + "\0")
        gpu = process.device(odd, model=odd)
        process.device_metric("power", unit="<b>", status=1, reason=HOSTILE[0])
        process.samples(gpu, "power", {MS: 1, 2 * MS: 2})
        process.counter(odd, status=-1, reason=odd)
        process.message(odd)
        for number, name in enumerate(names):
            process.region(name, (100 + 60 * rank - number) * MS)
            process.work(gpu, name, number * MS, (number + 1) * MS)
            process.tally(GAUGE, name)
            add_file(process, name, [1])
        process.write(job.out)
    page = Page(job)
    browser.open(page.path)
    shown = [*HOSTILE, r"bad\xff\x1b"]
    assert labels(browser)[1:6] == shown
    assert [tip.rsplit(": ", 1)[0] for tip in browser.each(".icicle title")][1:] == shown
    assert len(browser.each("script")) == 1 and not browser.each("img, main b, [onclick]")
    assert "<script>" in browser.evaluate("document.title")
    assert browser.requests == [page.path.resolve().as_uri()] and not browser.complaints
    assert browser.resize(380, 700).evaluate("document.documentElement.scrollWidth") <= 380


def test_the_policy_stops_what_is_added_to_the_page(job, browser, solver):
    (job.dir / "near.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9"/>')
    added = "<img src=near.svg><script>document.title = 'taken'</script><main>"
    solver.write_text(solver.read_text().replace("<main>", added))
    browser.open(solver)
    assert browser.evaluate("document.title") == "app - pmtap report"
    assert browser.each("img", "it.naturalWidth") == [0] and browser.each("button")
