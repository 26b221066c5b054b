! Heat spreads through a plate, in steps that pmtap counts and times.
!
!     gfortran -O2 include/pmtap.f90 examples/heat.f90 build/lib/libpmtap.a -pthread -ldl -o heat
!     pmtap run -o runs/heat -- ./heat
!     pmtap report runs/heat
program heat
    use pmtap
    implicit none
    integer, parameter :: n = 200, steps = 100
    real, allocatable :: plate(:, :), next(:, :)
    type(pmtap_id) :: stencil
    real :: change
    integer :: step

    stencil = pmtap_region("stencil")
    allocate(plate(0:n + 1, 0:n + 1), next(n, n))
    plate = 0
    plate(:, 0) = 100

    call pmtap_begin("solve")
    do step = 1, steps
        call pmtap_enter(stencil)
        call pmtap_tag_int("step", step)
        next(:, :) = (plate(:n - 1, 1:n) + plate(2:, 1:n) + plate(1:n, :n - 1) + plate(1:n, 2:)) / 4
        call pmtap_count("cells", n * n)
        call pmtap_leave(stencil)

        call pmtap_begin("update")
        change = maxval(abs(next - plate(1:n, 1:n)))
        plate(1:n, 1:n) = next
        call pmtap_end("update")

        call pmtap_gauge("change", change)
        call pmtap_step()
    end do
    call pmtap_end("solve")
    print '(a, f6.3)', "last change:", change
end program
