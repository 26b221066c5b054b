! Compile this file instead of pmtap.f90, and every call does nothing and needs no library:
!
!     gfortran include/pmtap_disabled.f90 app.f90
module pmtap
    use, intrinsic :: iso_c_binding
    implicit none
    private
    logical, parameter, public :: pmtap_enabled = .false.
    include 'pmtap_module.inc'
end module
