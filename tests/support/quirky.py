"""Installs copies of tests/fakes/quirky.c as the only backends."""

import shutil

from harness import fake


def install(job, **quirks):
    """Keywords name the backends and what they do wrong, such as a="hang check". Returns the
    variables for the command."""
    directory = job.dir / "plugins"
    directory.mkdir(exist_ok=True)
    for name in quirks:
        shutil.copy(fake("quirky"), directory / f"{name}.so")
    env = {f"QUIRK_{name}": quirk for name, quirk in quirks.items()}
    if any(quirk.startswith(("hang", "babble")) for quirk in quirks.values()):
        env["PMTAP_IO_TIMEOUT"] = "1ms"
    return {"PMTAP_PLUGIN_PATH": directory, **env}
