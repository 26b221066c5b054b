"""The manual's examples and tables agree with the product."""

import re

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


def test_the_example_backend_samples(job):
    (job.dir / "probe.c").write_text(first_block("docs/plugins.md", "c"))
    flags = ["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", f"-I{ROOT}/include"]
    job.run(require("cc"), *flags, "probe.c", "-o", "probe.so")
    settings = ["-s", "backends=./probe.so", "-s", "probe.interval=10ms"]
    job.pmtap("run", "-o", job.out, *settings, "--", program("script"), input="pairs 1\n")
    (sample,) = job.process()["samples"]
    assert (sample["name"], sample["unit"], sample["mean"]) == ("temperature", "C", 21.5)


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


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [each.lower().replace(" ", "-") for each in headings], anchor
