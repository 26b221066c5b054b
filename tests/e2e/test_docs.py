"""The manual's examples and tables agree with the product."""

import os
import re
import socket

from harness import BUILD, ROOT, calls, plain_build_only, program, require


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


@plain_build_only  # the user's link line has no sanitizer
def test_the_readme_example_records(job):
    rest = "void sweep(void) {}\nint main(void) { solve(3); return 0; }\n"
    (job.dir / "app.c").write_text("void sweep(void);\n" + first_block("README.md", "c") + rest)
    library = BUILD / "lib/libpmtap.a"
    job.run(require("cc"), "app.c", f"-I{ROOT}/include", library, "-pthread", "-ldl", "-o", "app")
    job.pmtap("run", "-o", job.out, "-s", "cpu.events=instructions,cycles", "--", "./app")
    assert calls(job.process()) == {"solve": 1, "solve/sweep": 3}


def test_the_plugin_walk_through_measures_real_traffic(job):
    require("cc")
    (job.dir / "app").symlink_to(program("script"))
    env = {"PMTAP": ROOT, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    shell = job.start("sh", "-ec", first_block("docs/plugins.md", "sh"), env=env)
    shell.stdin.write("init\nflush\nsay sampled\n")
    shell.stdin.flush()
    assert "sampled\n" in shell.stdout
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.sendto(bytes(50000), own.getsockname())
    report, errors = shell.communicate(timeout=120)
    assert shell.returncode == 0, errors
    assert "received" in report and "link-speed (this interface does not report it)" in report
    totals = {sample["name"]: sample["total"] for sample in job.process()["samples"]}
    assert totals.keys() == {"received", "sent"} and totals["sent"] >= 50000


def test_the_example_settings_are_valid(job):
    (job.dir / "my.conf").write_text(first_block("docs/config.md", "ini"))
    job.pmtap("run", "-c", "my.conf", "--", program("script"), input="pairs 1\n")
    assert len(list(job.dir.glob("runs/lulesh/*.pmtap"))) == 1


def test_every_key_is_documented_with_its_default():
    source = (ROOT / "core/settings.c").read_text()
    keys = re.findall(r'KEY\((\w+), PMTAP_\w+, (?:"(.*?)"|PMTAP_PLUGIN_DIR)', source)
    page = (ROOT / "docs/config.md").read_text()
    assert len(keys) > 20
    for key, default in keys:
        assert f"| `{key}` | " + (f"`{default}`" if default else "") in page


def slug(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [slug(each) for each in headings], anchor
