! solver::heavy does 75% of the work, with its private `step`, and `light` 25%.
module solver
  implicit none
  private
  public :: heavy
contains
  function step(x, i) result(y)
    real(8), value :: x
    integer, value :: i
    real(8) :: y
    y = x * 0.999d0 + i ! the hot line
  end function

  function heavy(n) result(x)
    integer :: n, i
    real(8) :: x
    x = 1
    do i = 1, 3 * n
      x = step(x, i)
    end do
  end function
end module

program split
  use solver
  implicit none
  real(8) :: total
  character(32) :: text
  integer :: round
  total = 0
  do round = 1, 20
    total = total + heavy(2000000 + round) + light(2000000 + round)
  end do
  do round = 1, 20000
    write (text, *) total + round
  end do
  print *, text
contains
  function light(n) result(x)
    integer :: n, i
    real(8) :: x
    x = 1
    do i = 1, n
      x = x * 0.999d0 + i
    end do
  end function
end program
