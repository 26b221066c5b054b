! pmtap for Fortran 2008. Compile this file with the program, which says `use pmtap`:
!
!     gfortran include/pmtap.f90 app.f90 build/lib/libpmtap.a -pthread -ldl
!
! pmtap_module.inc has the procedures, and pmtap.h says what they do.
module pmtap
    use, intrinsic :: iso_c_binding
    implicit none
    private
    logical, parameter, public :: pmtap_enabled = .true.
    include 'pmtap_module.inc'
end module
