! Makes the calls of every_call.cpp, with each kind of number, and with blanks after its strings.
program every_call
    use, intrinsic :: iso_fortran_env
    use pmtap
    implicit none
    character(len=16) :: start
    character(len=5000) :: outer = "outer"
    type(pmtap_id) :: handle
    type(pmtap_span) :: flight
    type(pmtap_path) :: context
    type(pmtap_totals) :: totals
    integer :: status

    call get_command_argument(1, start)
    if (start == "init") call pmtap_init("settings.conf  ", status)
    if (start == "init_ex") call pmtap_init_ex("output = out" // new_line("a") // &
        "backends = none" // new_line("a") // "arena_dir = none", status)
    if (start /= "none") print '(i0)', status
    call pmtap_set_rank(2, 3)
    handle = pmtap_region("handle  ")
    flight = pmtap_span_begin("flight  ")

    call pmtap_begin(outer)
    context = pmtap_context()
    call pmtap_tag_int("number  ", -5000000000_int64)
    call pmtap_tag_str("text  ", " a b  ")
    call pmtap_count("items  ", 1)
    call pmtap_count("items", 2_int64)
    call pmtap_count("items", 3.5)
    call pmtap_count("items", 4.0_real64)
    call pmtap_enter(handle)
    call pmtap_leave(handle)
    call pmtap_end("outer ")

    call pmtap_begin_in(context, "named  ")
    call pmtap_end("named")
    call pmtap_enter_in(context, handle)
    call pmtap_leave(handle)
    call pmtap_span_end(flight)
    call pmtap_gauge("level  ", 1)
    call pmtap_gauge("level", 2_int64)
    call pmtap_gauge("level", 3.5)
    call pmtap_gauge("level", 4.0_real64)
    call pmtap_mark(text="here  ")
    call pmtap_step()

    call pmtap_pause()
    call pmtap_begin("paused")
    call pmtap_end("paused")
    call pmtap_resume()
    call pmtap_mark("again")

    call pmtap_read(outer, totals, status, metric="items  ")
    if (status == pmtap_ok) print '(i0, 1x, f0.1)', totals%calls, totals%value
    call pmtap_read("handle", totals, status)
    if (status == pmtap_ok) print '(i0)', totals%calls
    call pmtap_flush()
    call pmtap_flush(status)
    print '(i0)', status
    call pmtap_finalize(status)
    print '(i0)', status
    call pmtap_mark("too late")
end program
