"""Runs tests/fakes/ascend/program.c on fakes of Huawei's libraries; see fake.h beside it."""

import descriptions
import fake_cuda
from harness import BUILD, PMTAP

FAKES = BUILD / "tests/fakes/ascend"
PLUGINS = BUILD / "lib/pmtap"
# In the order of enum fake_sensor.
SENSORS = """power temperature core-clock memory-used hccs-sent utilization vector-utilization
    cube-utilization aicpu-utilization memory-utilization""".split()


def machine(cards="910b", quirks="", visible=None, **variables):
    """The variables for a machine, whatever NPUs the real one has."""
    return {
        "LD_LIBRARY_PATH": FAKES,
        "LD_PRELOAD": None,
        "FAKE_NPU_CARDS": cards,
        "FAKE_NPU_QUIRKS": quirks,
        "ASCEND_RT_VISIBLE_DEVICES": visible,
        "PMTAP_PLUGIN_PATH": PLUGINS,
        **variables,
    }


def machine_without(job, *libraries):
    for name in libraries:
        (job.dir / name).write_text("a file that ends the loader's search")
    return machine(LD_LIBRARY_PATH=f"{job.dir}:{FAKES}", ASCEND_HOME_PATH=job.dir)


class Outcome(fake_cuda.Outcome):
    """Adds `samples` and `absent` (the reasons), by device and then metric, and `described`."""

    def __init__(self, job, result):
        super().__init__(job, result)
        self.messages = [message["text"] for message in self.process["messages"]]
        self.samples, self.absent = {}, {}
        for series in self.process["samples"]:
            if series["track"]:
                self.samples.setdefault(series["track"], {})[series["name"]] = series
        self.described = descriptions.read(job.recordings()[0])
        for metric in self.described.metrics:
            if metric.is_absent and "device" in metric.attributes:
                self.absent.setdefault(metric.attributes["device"], {})[metric.name] = metric.reason

    def means(self, device):
        return {name: each["mean"] for name, each in self.samples[device].items()}

    def asked(self):
        """How often each sensor was asked, after a script that ends with "stop; calls"."""
        return dict(zip(SENSORS, map(int, self.stdout.split())))

    def left_out(self, name):
        """The calls to a sensor of NPU 0 that gave no sample."""
        return self.asked()[name] - self.samples["NPU 0"][name]["count"]

    def notes(self, text):
        return any(text in message for message in self.messages)

    def kernels_by_region(self):
        return {path: each["device"]["kernels"] for path, each in self.regions.items()}


def run_line(job, script, program="linked", **settings):
    """The arguments of `pmtap run`; ascend_activity="on" stands for -s ascend.activity=on."""
    line = [PMTAP, "run", "-q", "-o", job.out]
    for key, value in {"backends": "ascend", **settings}.items():
        if key.startswith(("ascend_", "schedule_")):
            key = key.replace("_", ".", 1)
        line += ["-s", f"{key}={value}"]
    return [*line, FAKES / program, *fake_cuda.commands(script)]


def run(job, script, env=None, status=0, **settings):
    line = run_line(job, script, **settings)
    return Outcome(job, job.run(*line, env=env or machine(), status=status))


def record(job, script, env=None, **settings):
    """Starts the linked program itself, so nothing is checked beforehand or preloaded."""
    env = job.settings(env or machine(), **{"backends": "ascend", **settings})
    return Outcome(job, job.run(FAKES / "linked", *fake_cuda.commands(script), env=env))
