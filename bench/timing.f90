! Times a kernel in batches of at least a millisecond, after a warm-up.
module timing
  implicit none
  private
  public :: below, next_batch, report
  integer, public :: batch_calls = 1

  real(8), parameter :: warm_up = 0.02d0, duration = 0.08d0, least_batch = 1d-3
  real(8) :: started = -1, batch_started, samples(1000)
  integer :: sampled = 0
  integer(8) :: state = 1
contains
  integer function below(n)
    integer, intent(in) :: n
    state = iand(state * 1664525 + 1013904223, 2_8**32 - 1)
    below = int(ishft(state * n, -32))
  end function

  real(8) function now()
    integer(8) :: ticks, rate
    call system_clock(ticks, rate)
    now = real(ticks, 8) / real(rate, 8)
  end function

  logical function next_batch()
    real(8) :: time
    time = now()
    if (started < 0) then
      started = time
    else if (time - batch_started < least_batch .and. sampled == 0) then
      batch_calls = 2 * batch_calls
    else if (batch_started - started > warm_up) then
      sampled = sampled + 1
      samples(sampled) = (time - batch_started) / batch_calls
    end if
    next_batch = sampled < 1 .or. (time - started < duration .and. sampled < size(samples))
    batch_started = now()
  end function

  ! Prints the median time of one call, a checksum of its result and
  ! the size of the checksum's terms.
  subroutine report(result)
    complex(8), intent(in) :: result(:)
    real(8) :: checksum, scale, median
    integer :: i
    checksum = 0
    scale = 0
    do i = 1, size(result)
      checksum = checksum + (result(i)%re + 3 * result(i)%im) * (1 + mod(i, 97))
      scale = scale + abs(result(i)%re) * (1 + mod(i, 97))
    end do
    median = huge(median)
    do i = 1, sampled
      if (2 * count(samples(:sampled) <= samples(i)) >= sampled) median = min(median, samples(i))
    end do
    print '(3es26.17)', median, checksum, scale
  end subroutine
end module
