! Prints the shape of the variable tas, its last element and the sum of its last time step.
program read_tas
  use netcdf
  implicit none
  character(len=4096) :: path
  integer :: file, variable, dimensions(3), lengths(3), axis
  real, allocatable :: tas(:, :, :)

  call get_command_argument(1, path)
  call check(nf90_open(trim(path), nf90_nowrite, file))
  call check(nf90_inq_varid(file, "tas", variable))
  call check(nf90_inquire_variable(file, variable, dimids=dimensions))
  do axis = 1, 3
    call check(nf90_inquire_dimension(file, dimensions(axis), len=lengths(axis)))
  end do
  allocate (tas(lengths(1), lengths(2), lengths(3)))
  call check(nf90_get_var(file, variable, tas))
  print *, lengths, nint(tas(lengths(1), lengths(2), lengths(3))), sum(int(tas(:, :, lengths(3)), 8))
  call check(nf90_close(file))

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop trim(nf90_strerror(status))
  end subroutine check
end program read_tas
