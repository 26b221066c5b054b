! The body of the module pmtap, for pmtap.f90 and pmtap_disabled.f90. With one text for both, they
! cannot take different arguments. Trailing blanks are no part of a name. All procedures are
! recursive, so that threads share no variable whatever the compiler's flags.

public :: pmtap_begin, pmtap_end, pmtap_region, pmtap_enter, pmtap_leave, pmtap_context
public :: pmtap_begin_in, pmtap_enter_in, pmtap_span_begin, pmtap_span_end
public :: pmtap_count, pmtap_tag_int, pmtap_tag_str, pmtap_gauge, pmtap_mark
public :: pmtap_step, pmtap_pause, pmtap_resume, pmtap_flush, pmtap_set_rank
public :: pmtap_init, pmtap_init_ex, pmtap_finalize, pmtap_read

integer, parameter, public :: pmtap_ok = 0, pmtap_estimated = 1, pmtap_e_failed = -1, &
    pmtap_e_absent = -2, pmtap_e_denied = -3, pmtap_e_busy = -4, pmtap_e_unsupported = -5, &
    pmtap_e_config = -6, pmtap_e_full = -7, pmtap_e_gone = -8
integer, parameter :: name_max = 4096

type, bind(c) :: c_span
    integer(c_int64_t) :: opaque(2)
end type

! The fields of pmtap_setup that Fortran sets. `size` tells pmtap that there are no more.
type, bind(c) :: c_setup
    integer(c_size_t) :: size
    type(c_ptr) :: config_text
end type

type, public :: pmtap_id
    integer(c_int32_t), private :: id = 0
end type

type, public :: pmtap_path
    integer(c_int64_t), private :: path = 0
end type

type, public :: pmtap_span
    type(c_span), private :: begun = c_span(0)
end type

type, bind(c), public :: pmtap_totals
    integer(c_int64_t) :: calls, time_ns
    real(c_double) :: value
end type

interface pmtap_count
    module procedure count_real64, count_real32, count_int64, count_int32
end interface

interface pmtap_gauge
    module procedure gauge_real64, gauge_real32, gauge_int64, gauge_int32
end interface

interface pmtap_tag_int
    module procedure tag_int64, tag_int32
end interface

interface
    subroutine c_begin_n(name, length) bind(c, name="pmtap_begin_n")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_size_t), value :: length
    end subroutine
    subroutine c_end_n(name, length) bind(c, name="pmtap_end_n")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_size_t), value :: length
    end subroutine
    function c_region_n(name, length) bind(c, name="pmtap_region_n")
        import
        character(kind=c_char), intent(in) :: name(*)
        integer(c_size_t), value :: length
        integer(c_int32_t) :: c_region_n
    end function
    subroutine c_enter(region) bind(c, name="pmtap_enter")
        import
        integer(c_int32_t), value :: region
    end subroutine
    subroutine c_leave(region) bind(c, name="pmtap_leave")
        import
        integer(c_int32_t), value :: region
    end subroutine
    function c_context() bind(c, name="pmtap_context")
        import
        integer(c_int64_t) :: c_context
    end function
    subroutine c_begin_in(context, name) bind(c, name="pmtap_begin_in")
        import
        integer(c_int64_t), value :: context
        character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_enter_in(context, region) bind(c, name="pmtap_enter_in")
        import
        integer(c_int64_t), value :: context
        integer(c_int32_t), value :: region
    end subroutine
    function c_span_begin(name) bind(c, name="pmtap_span_begin")
        import
        character(kind=c_char), intent(in) :: name(*)
        type(c_span) :: c_span_begin
    end function
    subroutine c_span_end(span) bind(c, name="pmtap_span_end")
        import
        type(c_span), value :: span
    end subroutine
    subroutine c_count(name, amount) bind(c, name="pmtap_count")
        import
        character(kind=c_char), intent(in) :: name(*)
        real(c_double), value :: amount
    end subroutine
    subroutine c_tag_int(key, value) bind(c, name="pmtap_tag_int")
        import
        character(kind=c_char), intent(in) :: key(*)
        integer(c_int64_t), value :: value
    end subroutine
    subroutine c_tag_str(key, value) bind(c, name="pmtap_tag_str")
        import
        character(kind=c_char), intent(in) :: key(*), value(*)
    end subroutine
    subroutine c_gauge(name, value) bind(c, name="pmtap_gauge")
        import
        character(kind=c_char), intent(in) :: name(*)
        real(c_double), value :: value
    end subroutine
    subroutine c_mark(text) bind(c, name="pmtap_mark")
        import
        character(kind=c_char), intent(in) :: text(*)
    end subroutine
    subroutine c_step() bind(c, name="pmtap_step")
    end subroutine
    subroutine c_pause() bind(c, name="pmtap_pause")
    end subroutine
    subroutine c_resume() bind(c, name="pmtap_resume")
    end subroutine
    function c_flush() bind(c, name="pmtap_flush")
        import
        integer(c_int) :: c_flush
    end function
    subroutine c_set_rank(rank, size) bind(c, name="pmtap_set_rank")
        import
        integer(c_int), value :: rank, size
    end subroutine
    function c_init(config_path) bind(c, name="pmtap_init")
        import
        type(c_ptr), value :: config_path
        integer(c_int) :: c_init
    end function
    function c_init_ex(setup) bind(c, name="pmtap_init_ex")
        import
        type(c_setup), intent(in) :: setup
        integer(c_int) :: c_init_ex
    end function
    function c_finalize() bind(c, name="pmtap_finalize")
        import
        integer(c_int) :: c_finalize
    end function
    function c_read(region, metric, totals) bind(c, name="pmtap_read")
        import
        character(kind=c_char), intent(in) :: region(*)
        type(c_ptr), value :: metric
        type(pmtap_totals), intent(inout) :: totals
        integer(c_int) :: c_read
    end function
end interface

contains

! A fixed length keeps it off the heap. One byte past the limit tells pmtap that the text is cut.
recursive function terminated(text) result(bytes)
    character(len=*), intent(in) :: text
    character(len=name_max + 2, kind=c_char) :: bytes
    integer :: length
    length = min(len_trim(text), name_max + 1)
    bytes(:length) = text(:length)
    bytes(length + 1:length + 1) = c_null_char
end function

recursive subroutine give(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    if (present(status)) status = outcome
end subroutine

recursive subroutine pmtap_begin(name)
    character(len=*), intent(in) :: name
    if (pmtap_enabled) call c_begin_n(name, len_trim(name, c_size_t))
end subroutine

recursive subroutine pmtap_end(name)
    character(len=*), intent(in) :: name
    if (pmtap_enabled) call c_end_n(name, len_trim(name, c_size_t))
end subroutine

recursive function pmtap_region(name) result(region)
    character(len=*), intent(in) :: name
    type(pmtap_id) :: region
    region%id = 0
    if (pmtap_enabled) region%id = c_region_n(name, len_trim(name, c_size_t))
end function

recursive subroutine pmtap_enter(region)
    type(pmtap_id), intent(in) :: region
    if (pmtap_enabled) call c_enter(region%id)
end subroutine

recursive subroutine pmtap_leave(region)
    type(pmtap_id), intent(in) :: region
    if (pmtap_enabled) call c_leave(region%id)
end subroutine

recursive function pmtap_context() result(context)
    type(pmtap_path) :: context
    context%path = 0
    if (pmtap_enabled) context%path = c_context()
end function

recursive subroutine pmtap_begin_in(context, name)
    type(pmtap_path), intent(in) :: context
    character(len=*), intent(in) :: name
    if (pmtap_enabled) call c_begin_in(context%path, terminated(name))
end subroutine

recursive subroutine pmtap_enter_in(context, region)
    type(pmtap_path), intent(in) :: context
    type(pmtap_id), intent(in) :: region
    if (pmtap_enabled) call c_enter_in(context%path, region%id)
end subroutine

recursive function pmtap_span_begin(name) result(span)
    character(len=*), intent(in) :: name
    type(pmtap_span) :: span
    span%begun = c_span(0)
    if (pmtap_enabled) span%begun = c_span_begin(terminated(name))
end function

recursive subroutine pmtap_span_end(span)
    type(pmtap_span), intent(in) :: span
    if (pmtap_enabled) call c_span_end(span%begun)
end subroutine

recursive subroutine count_real64(name, amount)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: amount
    if (pmtap_enabled) call c_count(terminated(name), amount)
end subroutine

recursive subroutine count_real32(name, amount)
    character(len=*), intent(in) :: name
    real(c_float), intent(in) :: amount
    if (pmtap_enabled) call c_count(terminated(name), real(amount, c_double))
end subroutine

recursive subroutine count_int64(name, amount)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: amount
    if (pmtap_enabled) call c_count(terminated(name), real(amount, c_double))
end subroutine

recursive subroutine count_int32(name, amount)
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in) :: amount
    if (pmtap_enabled) call c_count(terminated(name), real(amount, c_double))
end subroutine

recursive subroutine gauge_real64(name, value)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    if (pmtap_enabled) call c_gauge(terminated(name), value)
end subroutine

recursive subroutine gauge_real32(name, value)
    character(len=*), intent(in) :: name
    real(c_float), intent(in) :: value
    if (pmtap_enabled) call c_gauge(terminated(name), real(value, c_double))
end subroutine

recursive subroutine gauge_int64(name, value)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value
    if (pmtap_enabled) call c_gauge(terminated(name), real(value, c_double))
end subroutine

recursive subroutine gauge_int32(name, value)
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    if (pmtap_enabled) call c_gauge(terminated(name), real(value, c_double))
end subroutine

recursive subroutine tag_int64(key, value)
    character(len=*), intent(in) :: key
    integer(c_int64_t), intent(in) :: value
    if (pmtap_enabled) call c_tag_int(terminated(key), value)
end subroutine

recursive subroutine tag_int32(key, value)
    character(len=*), intent(in) :: key
    integer(c_int32_t), intent(in) :: value
    call tag_int64(key, int(value, c_int64_t))
end subroutine

recursive subroutine pmtap_tag_str(key, value)
    character(len=*), intent(in) :: key, value
    if (pmtap_enabled) call c_tag_str(terminated(key), terminated(value))
end subroutine

recursive subroutine pmtap_mark(text)
    character(len=*), intent(in) :: text
    if (pmtap_enabled) call c_mark(terminated(text))
end subroutine

recursive subroutine pmtap_step()
    if (pmtap_enabled) call c_step()
end subroutine

recursive subroutine pmtap_pause()
    if (pmtap_enabled) call c_pause()
end subroutine

recursive subroutine pmtap_resume()
    if (pmtap_enabled) call c_resume()
end subroutine

recursive subroutine pmtap_flush(status)
    integer, intent(out), optional :: status
    integer(c_int) :: outcome
    outcome = pmtap_ok
    if (pmtap_enabled) outcome = c_flush()
    call give(outcome, status)
end subroutine

recursive subroutine pmtap_set_rank(rank, size)
    integer, intent(in) :: rank, size
    if (pmtap_enabled) call c_set_rank(int(rank, c_int), int(size, c_int))
end subroutine

! A text of any length as a C string that is kept in `bytes`, or null if it is absent.
recursive function address_of(text, bytes) result(address)
    character(len=*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(out) :: bytes(:)
    type(c_ptr) :: address
    address = c_null_ptr
    if (.not. present(text)) return
    allocate(bytes(len_trim(text) + 1))
    bytes(:) = transfer(trim(text) // c_null_char, bytes)
    address = c_loc(bytes)
end function

recursive subroutine pmtap_init(config_path, status)
    character(len=*), intent(in), optional :: config_path
    integer, intent(out), optional :: status
    character(kind=c_char), allocatable, target :: bytes(:)
    integer(c_int) :: outcome
    outcome = pmtap_ok
    if (pmtap_enabled) outcome = c_init(address_of(config_path, bytes))
    call give(outcome, status)
end subroutine

! The settings are lines, parted by new_line('a').
recursive subroutine pmtap_init_ex(config_text, status)
    character(len=*), intent(in) :: config_text
    integer, intent(out), optional :: status
    character(kind=c_char), allocatable, target :: bytes(:)
    type(c_setup) :: setup
    integer(c_int) :: outcome
    outcome = pmtap_ok
    if (pmtap_enabled) then
        setup%size = c_sizeof(setup)
        setup%config_text = address_of(config_text, bytes)
        outcome = c_init_ex(setup)
    end if
    call give(outcome, status)
end subroutine

recursive subroutine pmtap_finalize(status)
    integer, intent(out), optional :: status
    integer(c_int) :: outcome
    outcome = pmtap_ok
    if (pmtap_enabled) outcome = c_finalize()
    call give(outcome, status)
end subroutine

! The status is required, since without it the totals could not be told from zeros.
recursive subroutine pmtap_read(region, totals, status, metric)
    character(len=*), intent(in) :: region
    type(pmtap_totals), intent(out) :: totals
    integer, intent(out) :: status
    character(len=*), intent(in), optional :: metric
    character(kind=c_char), allocatable, target :: bytes(:)
    totals = pmtap_totals(0, 0, 0)
    status = pmtap_e_gone
    if (pmtap_enabled) status = c_read(terminated(region), address_of(metric, bytes), totals)
end subroutine
