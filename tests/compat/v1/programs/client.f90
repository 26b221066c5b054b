! An application of version 1.0, with every name of the Fortran module.
program client
    use, intrinsic :: iso_fortran_env
    use pmtap
    implicit none
    type(pmtap_id) :: handle
    type(pmtap_span) :: flight
    type(pmtap_path) :: context
    type(pmtap_totals) :: totals
    integer :: status

    call pmtap_init_ex("output = out" // new_line("a") // "backends = none" // new_line("a") // &
        "arena_dir = none", status=status)
    if (status /= pmtap_ok .or. .not. pmtap_enabled) error stop 1
    call pmtap_init(status=status)
    if (status /= pmtap_e_busy) error stop 2
    call pmtap_set_rank(rank=0, size=1)
    handle = pmtap_region(name="handle")
    flight = pmtap_span_begin(name="flight")
    call pmtap_begin(name="outer")
    context = pmtap_context()
    call pmtap_tag_int(key="number", value=-5_int64)
    call pmtap_tag_int("small", 5)
    call pmtap_tag_str(key="text", value="a b")
    call pmtap_count(name="items", amount=1)
    call pmtap_count("items", 2_int64)
    call pmtap_count("items", 3.0)
    call pmtap_count("items", 4.0_real64)
    call pmtap_enter(region=handle)
    call pmtap_leave(region=handle)
    call pmtap_end(name="outer")
    call pmtap_begin_in(context=context, name="named")
    call pmtap_end("named")
    call pmtap_enter_in(context=context, region=handle)
    call pmtap_leave(handle)
    call pmtap_span_end(span=flight)
    call pmtap_gauge(name="level", value=1)
    call pmtap_gauge("level", 2_int64)
    call pmtap_gauge("level", 3.0)
    call pmtap_gauge("level", 4.0_real64)
    call pmtap_mark(text="here")
    call pmtap_step()
    call pmtap_pause()
    call pmtap_resume()

    call pmtap_read("outer", totals=totals, status=status, metric="items")
    if (totals%calls /= 1 .or. totals%time_ns < 0 .or. nint(totals%value) /= 10) error stop 3
    if (any([pmtap_estimated, pmtap_e_failed, pmtap_e_absent, pmtap_e_denied, pmtap_e_unsupported, &
        pmtap_e_config, pmtap_e_full, pmtap_e_gone] /= [1, -1, -2, -3, -5, -6, -7, -8])) error stop 4
    call pmtap_flush(status=status)
    call pmtap_finalize(status=status)
    if (status /= pmtap_ok) error stop 5
end program
