! Small arrays of known shape call nothing.
! RUN: ferry -O2 -S -emit-llvm %s -o - | not grep -E 'call.*@(_*ferry|malloc|_Fortran)'
subroutine small(a, b, x, y, r)
  real(8) :: a(3, 3), b(3, 3), x(3), y(100), r
  a = matmul(transpose(a), b)
  x = matmul(a, x) + sum(b, 2)
  y = cshift(y, 1) * r - eoshift(y, -2)
  where (y > 0) y = 1 / y
  b = b - spread(x, 2, 3) + reshape(a, [3, 3]) * maxloc(y, 1)
  r = norm2(x) + count(y > 1) + dot_product(x, x) + maxval(abs(y))
end subroutine
