"""Runs programs on the fake NVML's machine, which tests/fakes/nvml/machine.h describes."""

import descriptions
from harness import BUILD, fake, missing

PLUGINS = BUILD / "lib/pmtap"
NO_LIBRARY = "no library"


def uuid(card, place=None):
    text = "-".join(str(card + 1) * length for length in (8, 4, 4, 4, 12))
    return f"GPU-{text}" if place is None else f"MIG-{text[:-2]}a{place}"


def machine(job, cards="h100", driver="", visible=None, order=None, library="nvidia"):
    """The variables for a machine, whatever GPUs the real one has."""
    directory = BUILD / "tests/fakes" / library
    if library == NO_LIBRARY:
        directory = job.dir
        (directory / "libnvidia-ml.so.1").write_text("a file that ends the loader's search")
    elif not directory.exists():
        missing("nvml.h (see scripts/install-cuda-headers)")
    return {
        "LD_LIBRARY_PATH": directory,
        "FAKE_NVML_CARDS": cards,
        "FAKE_NVML_DRIVER": driver,
        "CUDA_VISIBLE_DEVICES": visible,
        "CUDA_DEVICE_ORDER": order,
        "PMTAP_PLUGIN_PATH": PLUGINS,
    }


class Run:
    """The outcome of a script. `samples` and `absent` (the reasons) go by device, then metric."""

    def __init__(self, job, script, env, **settings):
        result = job.script(script, env=env, **settings)
        self.answers = [int(line) for line in result.stdout.split()]
        self.warnings = result.stderr.splitlines()
        self.process = job.process()
        self.messages = [message["text"] for message in self.process["messages"]]
        self.samples, self.absent = {}, {}
        for series in self.process["samples"]:
            if series["track"]:
                self.samples.setdefault(series["track"], {})[series["name"]] = series
        (recording,) = job.recordings()
        described = descriptions.read(recording)
        self.devices, self.metrics = described.devices, described.metrics
        for metric in self.metrics:
            if metric.is_absent and "device" in metric.attributes:
                self.absent.setdefault(metric.attributes["device"], {})[metric.name] = metric.reason

    def means(self, device):
        return {name: each["mean"] for name, each in self.samples[device].items() if "mean" in each}


def record(job, env, script="begin a; end a", backends="nvidia", **settings):
    return Run(job, script, env, backends=backends, **settings)


def drive(job, env, script, **settings):
    """With tests/fakes/nvml/adopter.c, which can adopt devices and wait for polls."""
    if not fake("adopter").exists():
        missing("nvml.h (see scripts/install-cuda-headers)")
    env = {**env, "MOCK": fake("adopter")}
    return Run(job, f"begin a; {script}; end a", env, backends=fake("adopter"), **settings)
