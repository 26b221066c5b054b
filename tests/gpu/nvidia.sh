# shellcheck shell=bash disable=SC2154 # part of run.sh, which sets the variables
# The checks of the nvidia backend, against the work that known.cu is known to do.

TRACED=(-s nvidia.activity=on)
HALF=(-s schedule.wait=1 -s schedule.warmup=1 -s schedule.active=2)
COPY='kernels/void copy_words<float4>.*' FMA='kernels/multiply_add[(].*'
READ='metrics/dram__bytes(_op)?_read.sum/value' WRITTEN='metrics/dram__bytes(_op)?_write.sum/value'

compile() {
    local flags=(-O2 -arch=native -I"$here/../../include" "$here/known.cu" -ldl)
    nvcc "${flags[@]}" -DPMTAP_DISABLE -o unmodified &
    nvcc "${flags[@]}" "$build/lib/libpmtap.a" -o known && wait $!
}

check_launch_counts() {
    equal "launches of copy_words" "$(figure "$COPY/calls")" $((2 * $1))
    equal "launches of multiply_add" "$(figure "$FMA/calls")" "$1"
    equal "kernels of the graph" "$(figure 'kernels/graph_node.*/calls')" $((3 * $1))
    equal "launches on other threads" "$(figure 'kernels/on_worker.*/calls')" $((5 * $1))
    equal "bytes uploaded" "$(figure 'copies/copy host to device/bytes')" \
        $(($(said upload_bytes) * $1))
}

test_telemetry() {
    record telemetry ./known
    ends_well
    between "mean power, W" "$(figure 'devices/.*/mean_power/value')" 5 1500
    between "energy over sampled power and time" "$(calculate \
        "$(figure 'devices/.*/mean_power/value') / $(figure 'devices/.*/metrics/power/value')")" 0.5 2
    between "temperature, C" "$(figure 'devices/.*/metrics/temperature/value')" 5 110
    between "memory used, in arrays" \
        "$(calculate "$(figure 'devices/.*/metrics/memory-used/max') / $(said copy_bytes)")" 2 1000
    if [ "$(figure 'devices/.*/metrics/sm-utilization/status')" = absent ]; then
        skip "GPM: $(figure 'devices/.*/metrics/sm-utilization/reason')"
    else
        between "GPM's most busy multiprocessors, %" \
            "$(figure 'devices/.*/metrics/sm-utilization/max')" 1 100
    fi
}

test_activity() {
    record activity "${TRACED[@]}" ./known
    ends_well
    local steps
    steps=$(said steps)
    check_launch_counts "$steps"
    between "kernel time over CUDA events" \
        "$(calculate "$(figure "$FMA/time_ns") / $(said event_ns)")" 0.98 1.005
    equal "kernels of step/stream" "$(figure regions/step/stream/device/kernels)" $((2 * steps))
    equal "kernels of step/graph" "$(figure regions/step/graph/device/kernels)" $((3 * steps))
    equal "kernels of step/worker" "$(figure regions/step/worker/device/kernels)" $((5 * steps))
    equal "copies of step/upload" "$(figure regions/step/upload/device/copies)" "$steps"
    equal "memsets of prepare" "$(figure regions/prepare/device/fills)" 1
    between "idle share of the second step" "$(calculate \
        "$(figure 'devices/.*/steps/each/1/idle_ns') / $(figure 'devices/.*/steps/each/1/time_ns')")" 0.01 0.99
    between "joules of step/compute" "$(figure regions/step/compute/energy/value)" 0.001 10000

    record injected "${TRACED[@]}" ./unmodified
    ends_well
    check_launch_counts "$steps"

    record late "${TRACED[@]}" ./known late
    ends_well
    equal "kernels, with CUDA started before pmtap" "$(figure "$FMA/calls")" 1

    record scheduled "${TRACED[@]}" "${HALF[@]}" ./known
    ends_well
    check_launch_counts $((steps / 2))
}

test_endings() {
    record reset "${TRACED[@]}" ./known reset
    ends_well
    equal "kernels before and after a reset" "$(figure 'kernels/nothing.*/calls')" 2
    record forked "${TRACED[@]}" ./known fork
    ends_well
    equal "kernels around a fork" "$(figure "$FMA/calls")" 1
    record workers "${TRACED[@]}" ./known worker
    equal "exit status, with children that start CUDA" "$status" 0
    record unsynchronised "${TRACED[@]}" ./known unsynchronised
    equal "exit status" "$status" 0
    equal "a kernel that runs at exit is timed or counted" \
        "$(figure "($FMA/calls|losses/untimed)")" 1
    record killed "${TRACED[@]}" ./known killed
    equal "ending" "$(figure ended)" recovered
    equal "kernels kept through SIGKILL" "$(figure "$FMA/calls")" 1
    LD_LIBRARY_PATH=$cupti_directory${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        record rival "${TRACED[@]}" ./known rival
    equal "exit status" "$status" 0
    check "another profiler is named" warns_of "another profiler"
}

# bytes_over_known METRIC_PATH COPIES
bytes_over_known() {
    calculate "$(figure "$1") / ($2 * $(said copy_bytes))"
}

fp64_over_known() {
    calculate "$(figure "$1/metrics/.*pipe_fp64_pred_on.*/value") / ($(said steps) * $(said fused))"
}

test_counters() {
    record by-kernel -s nvidia.counters=kernel ./known
    ends_well
    local steps
    steps=$(said steps)
    check_launch_counts "$steps"
    between "DRAM bytes read over the copy's" "$(bytes_over_known "$COPY/$READ" $((2 * steps)))" 0.95 1.05
    between "DRAM bytes written over the copy's" "$(bytes_over_known "$COPY/$WRITTEN" $((2 * steps)))" 0.9 1.05
    between "DRAM load of copy_words, %" "$(figure "$COPY/formulas/DRAM/value")" 50 100
    between "FP64 load of multiply_add, %" "$(figure "$FMA/formulas/FP64/value")" 50 100

    equal "kinds of kernel" "$(grep -c '^processes|0|kernels|.*|calls' by-kernel.facts)" 6

    record by-region -s nvidia.counters=region ./known
    ends_well
    between "DRAM bytes read in step/stream over the copy's" \
        "$(bytes_over_known "regions/step/stream/$READ" $((2 * steps)))" 0.95 1.05
    between "FP64 load of step/compute, %" "$(figure regions/step/compute/formulas/FP64/value)" 50 100

    record roofline -s nvidia.counters=kernel -s nvidia.groups=roofline ./known
    ends_well
    between "FP64 instructions over the known" "$(fp64_over_known "$FMA")" 0.999 1.001
    between "FP32 instructions over the known" "$(calculate \
        "$(figure 'kernels/multiply_add_floats.*/metrics/.*pipe_fma_pred_on.*/value') / ($steps * $(said fused))")" 0.999 1.001
    between "DRAM bytes read over the copy's" "$(bytes_over_known "$COPY/$READ" $((2 * steps)))" 0.95 1.05

    record roofline-by-region -s nvidia.counters=region -s nvidia.groups=roofline ./known
    ends_well
    between "FP64 instructions of step/compute over the known" "$(fp64_over_known regions/step/compute)" 0.999 1.001

    record injected-counters -s nvidia.counters=kernel ./unmodified reset
    ends_well
    between "FP64 load before a reset, %" "$(figure "$FMA/formulas/FP64/value")" 50 100

    record refused -s nvidia.counters=kernel \
        -s nvidia.metrics=sm__throughput.avg.pct_of_peak_sustained_elapsed ./known
    check "a metric of many passes is refused before the start" grep -q passes refused.err
    check "and the program has not run" test ! -s refused.out
}

test_sampling() {
    local steps
    record sampled -s nvidia.counters=sampling ./known
    ends_well
    steps=$(said steps)
    check_launch_counts "$steps"
    between "DRAM bytes read in all samples over the copy's" \
        "$(bytes_over_known "devices/.*/$READ" $((2 * steps)))" 0.95 1.05

    record sampled-windows -s nvidia.counters=sampling "${HALF[@]}" ./known
    ends_well
    between "DRAM bytes read in the windows over the copy's" \
        "$(bytes_over_known "devices/.*/$READ" "$steps")" 0.95 1.05
    between "seconds sampled" "$(calculate "$(figure 'devices/.*/metrics/gpu__time_duration.sum/value') / 1e9")" 0.1 10

    record sampled-reset -s nvidia.counters=sampling ./unmodified reset
    ends_well
    record sampled-exit -s nvidia.counters=sampling ./known unsynchronised
    equal "exit status" "$status" 0

    record links -s nvidia.counters=sampling -s nvidia.groups=links ./known
    ends_well
    if [ "$(figure 'devices/.*/metrics/pcie__read_bytes.sum/status')" = absent ]; then
        skip "PCIe: $(figure 'devices/.*/metrics/pcie__read_bytes.sum/reason')"
    else
        between "PCIe bytes received over those uploaded" "$(calculate \
            "$(figure 'devices/.*/metrics/pcie__read_bytes.sum/value') / ($steps * $(said upload_bytes))")" 0.95 2
    fi
}

# Figures, and no verdict on them. time_launches NAME COUNT SETTING...
time_launches() {
    record "$1" "${@:3}" ./known launches "$2"
    [ $# = 2 ] || equal "launches" "$(figure 'kernels/nothing.*/calls')" "$(said launches)"
    echo "figure   $1: $(said launch_ns) ns a launch," \
        "$(calculate "int(100 * $(said launch_ns) / $(said launch_ns bare) + 0.5) / 100") times the bare" \
        "$(said launch_ns bare) ns"
}

test_overhead() {
    ./unmodified launches 50000 >bare.out
    time_launches cost-of-telemetry 50000
    time_launches cost-of-activity 50000 "${TRACED[@]}"
    [ -z "$has_sampling" ] || time_launches cost-of-sampling 50000 -s nvidia.counters=sampling
    [ -n "$has_counters" ] || return
    time_launches cost-of-region-counters 50000 -s nvidia.counters=region
    time_launches cost-of-kernel-counters 500 -s nvidia.counters=kernel
}

test_conformance() {
    local setting
    for setting in activity=off activity=on ${has_counters:+counters=kernel counters=sampling}; do
        "$pmtap" check-plugin -s "nvidia.$setting" "$build/lib/pmtap/nvidia.so" >"check-$setting.txt" 2>&1
        equal "check-plugin with $setting" $? 0
    done
}

# What CUPTI handed over, for tests/captures.
capture() {
    nvcc -shared -Xcompiler -fPIC -I"$here/../../plugins/nvidia/cupti/shim" -D_GNU_SOURCE \
        -I"$cupti_directory/../include" "$here/capture.c" -o capture.so \
        -Xlinker "--no-as-needed,$cupti_path,-rpath,$cupti_directory" || return
    export CAPTURE_PREFIX=$PWD/capture
    record captured-activity -s nvidia.cupti="$PWD/capture.so" "${TRACED[@]}" ./known
    record captured-counters -s nvidia.cupti="$PWD/capture.so" -s nvidia.counters=kernel ./known
}

test_nvidia() {
    "$pmtap" doctor nvidia
    "$pmtap" doctor --format json nvidia | awk -f "$here/flatten.awk" >doctor.facts
    check "known.cu compiles" compile
    [ -x known ] || return
    cupti_path=$(sed -n 's/.*CUPTI [0-9]*, //p' doctor.facts)
    cupti_directory=${cupti_path%/*}
    has_counters=$(grep 'with nvidia.counters = kernel' doctor.facts)
    has_sampling=$(grep 'with nvidia.counters = sampling' doctor.facts)
    test_telemetry
    test_activity
    test_endings
    if [ -n "$has_counters" ]; then test_counters; else skip "counters: see the doctor above"; fi
    if [ -n "$has_sampling" ]; then test_sampling; else skip "sampling: see the doctor above"; fi
    test_overhead
    test_conformance
    [ -z "$has_counters" ] || capture
}

if ! "$pmtap" list nvidia.devices 2>/dev/null | grep -q 'GPU-'; then
    skip "nvidia: no GPU; \`pmtap doctor nvidia\` says why"
elif ! command -v nvcc >/dev/null; then
    skip "nvidia: nvcc is not on the PATH"
else
    test_nvidia
fi
