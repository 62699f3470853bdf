! Support for tests of one type, chosen by -DKIND=n and one of -DINT, -DFLT and
! -DCPX. Data are small whole numbers, so every order of evaluation is exact.
#if defined(INT)
#define T integer(KIND)
#define WIDE integer(8)
#define NARROW(x) int(x, KIND)
#elif defined(FLT)
#define T real(KIND)
#define WIDE real(8)
#define NARROW(x) real(x, KIND)
#else
#define T complex(KIND)
#define WIDE complex(8)
#define NARROW(x) cmplx(x, kind=KIND)
#endif

module typed
  implicit none
  integer(8), save :: state = 1
contains
  integer function below(n)
    integer, intent(in) :: n
    state = mod(state * 48271, 2147483647_8)
    below = int(mod(state / 7, int(n, 8)))
  end function

  ! Between -4 and 4.
  impure elemental subroutine randomize(x)
    T, intent(out) :: x
#ifdef CPX
    x = cmplx(below(9) - 4, below(9) - 4, KIND)
#else
    x = below(9) - 4
#endif
  end subroutine

  impure elemental subroutine toss(m)
    logical, intent(out) :: m
    m = below(3) > 0
  end subroutine

  impure elemental subroutine check(what, n, found, expected)
    character(*), intent(in) :: what
    integer, intent(in) :: n
    T, intent(in) :: found
    WIDE, intent(in) :: expected
    WIDE :: wide_found, rounded
    wide_found = found
    rounded = NARROW(expected)
    if (wide_found == rounded) return
    print *, what, ' at size', n, 'gives', wide_found, 'and not', rounded
    error stop
  end subroutine
end module
