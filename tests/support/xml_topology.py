"""Writes a machine in hwloc's XML."""


def _bitmap(numbers):
    bits = sum(1 << number for number in numbers)
    words = range(max(bits.bit_length() - 1, 0) // 32, -1, -1)
    return ",".join(f"0x{bits >> 32 * word & 0xFFFFFFFF:08x}" for word in words)


def xml_machine(job, packages, devices=(), allowed=None):
    """`packages` are lists of cores, which are lists of CPUs. Each has one NUMA node. `devices`
    are a package or None, an address, a class and a vendor. Returns the variable that names it."""

    def element(kind, index, cpus, nodes, inside="", more=""):
        sets = {"cpuset": _bitmap(cpus), "nodeset": _bitmap(nodes)}
        more += "".join(f' {key}="{bits}" complete_{key}="{bits}"' for key, bits in sets.items())
        return f'<object type="{kind}" os_index="{index}"{more}>\n{inside}</object>\n'

    def attached(package):
        return "".join(
            f'<object type="PCIDev" pci_busid="{address}" pci_type="{kind} [{vendor}:2330] '
            '[0000:0000] a1" pci_link_speed="0.0"/>\n'
            for place, address, kind, vendor in devices
            if place == package
        )

    text = ""
    for node, cores in enumerate(packages):
        own = sum(cores, [])
        inside = '<info name="CPUModel" value="Acme 9"/>\n'
        inside += element("NUMANode", node, own, [node], more=' local_memory="1073741824"')
        for core in cores:
            units = "".join(element("PU", cpu, [cpu], [node]) for cpu in core)
            inside += element("Core", core[0], core, [node], units)
        text += element("Package", node, own, [node], inside + attached(node))
    cpus, nodes = sum(sum(packages, []), []), range(len(packages))
    limits = f' allowed_cpuset="{_bitmap(allowed or cpus)}" allowed_nodeset="{_bitmap(nodes)}"'
    text = element("Machine", 0, cpus, nodes, text + attached(None), limits)
    path = job.dir / "machine.xml"
    path.write_text(f'<?xml version="1.0"?>\n<topology version="2.0">\n{text}</topology>\n')
    return {"HWLOC_XMLFILE": path}
