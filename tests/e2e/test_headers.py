"""The public headers and the link line, as a user's compiler sees them."""

import pytest
from harness import BUILD, ROOT, calls, plain_build_only, require

USE_OF_ALL = """
#include <pmtap.h>
int main(void)
{
    pmtap_totals totals;
    pmtap_id id = pmtap_region("a") | pmtap_region_n("a", 1);
    pmtap_init(0); pmtap_init_ex(0); pmtap_set_rank(0, 1);
    { PMTAP_SCOPE("a"); PMTAP_SCOPE("b"); }
    PMTAP_BEGIN("a"); PMTAP_END("a");
    pmtap_begin("a"); pmtap_end("a"); pmtap_begin_n("a", 1); pmtap_end_n("a", 1);
    pmtap_enter(id); pmtap_leave(id);
    pmtap_begin_in(pmtap_context(), "a"); pmtap_leave(id);
    pmtap_enter_in(0, id); pmtap_leave(id);
    pmtap_span_end(pmtap_span_begin("s"));
    pmtap_count("n", 1); pmtap_tag_int("k", 1); pmtap_tag_str("k", "v");
    pmtap_gauge("g", 1); pmtap_mark("m"); pmtap_step(); pmtap_pause(); pmtap_resume();
    pmtap_read("a", 0, &totals);
    return pmtap_flush() | pmtap_finalize();
}
"""
LANGUAGES = [("cc", "c", "c99"), ("clang", "c", "c99"), ("c++", "c++", "c++11")]


def compile_source(job, language, source, *flags, status=0):
    compiler, name, standard = language
    (job.dir / "app.c").write_text(source)
    strict = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    command = [require(compiler), *strict, f"-I{ROOT}/include", "-x", name, "app.c", "-x", "none"]
    return job.run(*command, *flags, "-o", "app", status=status)


@plain_build_only  # the user's link line has no sanitizer
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_documented_link_line_is_enough(job, language):
    compile_source(job, language, USE_OF_ALL, BUILD / "lib/libpmtap.a", "-pthread", "-ldl")
    job.run("./app", env=job.settings())
    assert calls(job.process()) == {"a": 7, "a/b": 1}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_disabled_build_needs_no_library(job, language):
    compile_source(job, language, USE_OF_ALL, "-DPMTAP_DISABLE", "-O1")
    job.run("./app", env=job.settings())
    assert not job.out.exists()
    assert "pmtap" not in job.run("nm", "app").stdout


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_other_headers_stand_alone(job, language):
    compile_source(job, language, "#include <pmtap_plugin.h>\n", "-c")
    for flags in [], ["-DPMTAP_DISABLE"]:
        compile_source(job, language, "#include <pmtap_hook.h>\n", "-c", *flags)


@pytest.mark.parametrize("flags", [[], ["-DPMTAP_DISABLE"]])
def test_the_fast_forms_take_only_literals(job, flags):
    source = "#include <pmtap.h>\nvoid f(const char *name) { (void)name; PMTAP_BEGIN(%s); }\n"
    compile_source(job, LANGUAGES[0], source % '"name"', "-c", *flags)
    compile_source(job, LANGUAGES[0], source % "name", "-c", *flags, status=1)


def test_the_version_is_the_same_in_each_form(job):
    source = """#include <pmtap.h>
    #include <stdio.h>
    #if PMTAP_VERSION_NUMBER >= 1000000
    int main(void) {
        printf("pmtap %d.%d.%d\\n", PMTAP_VERSION_MAJOR, PMTAP_VERSION_MINOR, PMTAP_VERSION_PATCH);
    }
    #endif
    """
    compile_source(job, LANGUAGES[0], source)
    assert job.run("./app").stdout == job.pmtap("--version").stdout


def test_a_newer_program_is_told_of_a_field_that_pmtap_lacks(job):
    assert job.record("newer_setup").stdout == "-5 0\n"
    assert calls(job.process()) == {"work": 1}
