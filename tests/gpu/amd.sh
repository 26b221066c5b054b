# shellcheck shell=bash disable=SC2154 # part of run.sh, which sets the variables
# The checks of the amd backend, against the work that known.hip is known to do.

AMD_COPY='kernels/copy_words[(].*' AMD_FMA='kernels/multiply_add[(].*'

amd_compile() {
    local flags=(-O2 --offload-arch=native -I"$here/../../include" "$here/known.hip")
    hipcc "${flags[@]}" -DPMTAP_DISABLE -o amd-unmodified &&
        hipcc "${flags[@]}" -L"$build/lib" -l:libpmtap.a -pthread -ldl -o amd-known
}

# amd_ratio DESCRIPTION FIGURE SAID LOW HIGH
amd_ratio() {
    between "$1" "$(calculate "$(figure "$2") / $(said "$3")")" "$4" "$5"
}

amd_test_telemetry() {
    record amd-telemetry ./amd-known
    ends_well
    between "mean power, W" "$(figure 'devices/.*/mean_power/value')" 5 1500
    between "temperature, C" "$(figure 'devices/.*/metrics/temperature/value')" 5 110
}

amd_test_activity() {
    local steps
    record amd-activity -s amd.activity=on ./amd-known
    ends_well
    steps=$(said steps)
    equal "launches of copy_words" "$(figure "$AMD_COPY/calls")" "$steps"
    equal "kernels of stream" "$(figure regions/stream/device/kernels)" "$steps"
    equal "bytes uploaded" "$(figure 'copies/copy host to device/bytes')" "$(said upload_bytes)"
    amd_ratio "kernel time over HIP's events" "$AMD_FMA/time_ns" event_ns 0.95 1.005

    record amd-injected -s amd.activity=on ./amd-unmodified
    ends_well
    equal "launches of multiply_add" "$(figure "$AMD_FMA/calls")" "$steps"

    record amd-scheduled -s amd.activity=on -s schedule.wait=1 -s schedule.warmup=1 \
        -s schedule.active=2 ./amd-known
    ends_well
    equal "launches of multiply_add" "$(figure "$AMD_FMA/calls")" $((steps / 2))
}

amd_test_counters() {
    record amd-counters -s amd.counters=kernel -s amd.groups=memory,flops,speed-of-light ./amd-known
    ends_well
    amd_ratio "bytes read over those copied" "$AMD_COPY/formulas/HBM read/value" copy_bytes 0.97 1.05
    amd_ratio "bytes written" "$AMD_COPY/formulas/HBM written/value" copy_bytes 0.97 1.05
    amd_ratio "FLOPs over those done" "$AMD_FMA/formulas/FLOPs/value" flops 0.99 1.01
    between "copy_words' share of HBM's peak, %" "$(figure "$AMD_COPY/formulas/HBM/value")" 30 100
    between "multiply_add's VALU load, %" "$(figure "$AMD_FMA/formulas/VALU/value")" 50 105
    between "multiply_add's occupancy, %" "$(figure "$AMD_FMA/formulas/occupancy/value")" 30 101
}

# The first steps pass before the sampling starts.
amd_test_sampling() {
    record amd-sampling -s amd.counters=sampling -s amd.metrics=SQ_INSTS_VALU_FMA_F64 ./amd-known
    ends_well
    between "sampled FLOPs over those done" "$(calculate \
        "128 * $(figure 'devices/.*/metrics/SQ_INSTS_VALU_FMA_F64/value') / $(said flops)")" 0.7 1.01
}

amd_test() {
    "$pmtap" doctor amd
    "$pmtap" doctor --format json amd >amd-doctor.json
    check "known.hip compiles" amd_compile
    [ -x amd-known ] || return
    amd_test_telemetry
    if ! grep -q 'with amd.activity = on' amd-doctor.json; then
        skip "activity and counters: see the doctor above"
        return
    fi
    amd_test_activity
    if grep -Eq 'on gfx(90a|942)' amd-doctor.json; then
        amd_test_counters
        if grep -q 'with amd.counters = sampling' amd-doctor.json; then
            amd_test_sampling
        else
            skip "sampling: see the doctor above"
        fi
    else
        skip "counters: the groups are for gfx90a and gfx942"
    fi
}

if [ ! -e /dev/kfd ]; then
    skip "amd: no GPU; \`pmtap doctor amd\` says why"
elif ! command -v hipcc >/dev/null; then
    skip "amd: hipcc is not on the PATH"
else
    amd_test
fi
