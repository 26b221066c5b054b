# shellcheck shell=bash disable=SC2154 # part of run.sh, which sets the variables
# The checks of the ascend backend, against the work that known_ascend.c is known to do.

NPU_TRACED=(-s ascend.activity=on)
NPU_HALF=(-s schedule.wait=1 -s schedule.warmup=1 -s schedule.active=2)
NPU_ADD='kernels/[^/]*Add[^/]*'

# Newer toolkits have divided libopapi.
ascend_compile() {
    local cann=$ASCEND_HOME_PATH/lib64 operators=-lopapi
    [ ! -e "$cann/libopapi_math.so" ] || operators=-lopapi_math
    local flags=(-O2 -I"$here/../../include" "$here/known_ascend.c")
    local libraries=(-L"$cann" "-Wl,-rpath,$cann" -lascendcl -lnnopbase "$operators" -pthread -ldl)
    cc "${flags[@]}" -DPMTAP_DISABLE "${libraries[@]}" -o npu-unmodified &&
        cc "${flags[@]}" "$build/lib/libpmtap.a" "${libraries[@]}" -o npu-known
}

ascend_check_counts() {
    equal "launches of Add" "$(figure "$NPU_ADD/calls")" $(($(said adds) * $1))
    equal "bytes downloaded" "$(figure 'copies/copy device to host/bytes')" $(($(said bytes) * $1))
}

ascend_test_telemetry() {
    record npu-telemetry -s ascend.interval=100ms ./npu-known
    ends_well
    between "power, W" "$(figure 'devices/.*/metrics/power/value')" 5 1500
    between "temperature, C" "$(figure 'devices/.*/metrics/temperature/value')" 5 110
    between "clock of the AI Cores, Hz" "$(figure 'devices/.*/metrics/core-clock/max')" 1e8 4e9
    between "memory used, in arrays" \
        "$(calculate "$(figure 'devices/.*/metrics/memory-used/max') / $(said bytes)")" 2 4000
}

ascend_test_activity() {
    record npu-activity "${NPU_TRACED[@]}" ./npu-known
    ends_well
    local steps
    steps=$(said steps)
    ascend_check_counts "${steps:=0}"
    equal "kernels of compute" "$(figure regions/compute/device/kernels)" $(($(said adds) * steps))
    equal "copies of upload" "$(figure regions/upload/device/copies)" "$steps"
    equal "memsets of prepare" "$(figure regions/prepare/device/fills)" 2
    between "bytes that Add moves in a nanosecond" "$(calculate \
        "2 * $(said bytes) * $(said adds) * $steps / $(figure "$NPU_ADD/time_ns")")" 50 20000

    record npu-injected "${NPU_TRACED[@]}" ./npu-unmodified
    ends_well
    ascend_check_counts "$steps"

    record npu-scheduled "${NPU_TRACED[@]}" "${NPU_HALF[@]}" ./npu-known
    ends_well
    ascend_check_counts $((steps / 2))

    # With a higher id, a mix-up with the runtime's index shows.
    local last
    last=$(sed -n '/hidden by/d; s/^ *NPU \([0-9]*\).*/\1/p' npu.devices | tail -n 1)
    ASCEND_RT_VISIBLE_DEVICES=$last record npu-last "${NPU_TRACED[@]}" ./npu-known
    equal "device of the kernels" "$(figure "$NPU_ADD/device")" "NPU $last"
    equal "device of the copies" "$(figure 'copies/copy device to host/device')" "NPU $last"

    record npu-killed "${NPU_TRACED[@]}" ./npu-known killed
    equal "ending" "$(figure ended)" recovered
    between "kernels kept through SIGKILL" "$(figure "$NPU_ADD/calls")" 1 $(($(said adds) * steps))
}

ascend_test_counters() {
    record npu-counters -s ascend.counters=kernel "${NPU_HALF[@]}" ./npu-known
    ends_well
    local capture captures=(npu-counters/aclprof-*/PROF_*)
    equal "captures" "${#captures[@]}" 2
    if ! command -v msprof >/dev/null; then
        skip "ascend: importing counters needs msprof on the PATH"
        return
    fi
    for capture in "${captures[@]}"; do
        msprof --export=on --output="$capture" >>msprof.out 2>&1
    done
    check "the captures are imported" "$pmtap" import npu-counters
    "$pmtap" report --format json npu-counters | awk -f "$here/flatten.awk" >npu-counters.facts
    equal "launches of Add" "$(figure "$NPU_ADD/calls")" $(($(said adds) * $(said steps) / 2))
}

test_ascend() {
    "$pmtap" doctor ascend
    check "known_ascend.c compiles" ascend_compile
    [ -x npu-known ] || return
    ascend_test_telemetry
    if "$pmtap" doctor --format json ascend | grep -q 'with ascend.activity = on'; then
        ascend_test_activity
    else
        skip "ascend: activity: see the doctor above"
    fi
    ascend_test_counters
    check "the backend conforms" "$pmtap" check-plugin "$build/lib/pmtap/ascend.so"
}

"$pmtap" list ascend.devices >npu.devices 2>/dev/null
if ! grep -q 'NPU-' npu.devices; then
    skip "ascend: no NPU; \`pmtap doctor ascend\` says why"
elif [ -z "${ASCEND_HOME_PATH:-}" ]; then
    skip "ascend: source CANN's set_env.sh, which sets ASCEND_HOME_PATH"
else
    test_ascend
fi
