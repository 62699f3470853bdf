! RUN: %fresh && cp %s . && ferry -O2 -c -Rpass=ferry shared-passes.f90 2>&1 | FileCheck %s
subroutine neighbours(a, b, c, x, y)
  real :: a(:), b(:), c(:), x, y
  ! CHECK: :[[#@LINE+2]]:3: remark: 2 operations share one pass
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: 2 operations share one pass
  b = a + 1
  c = b * a
  call apart
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: 2 operations share one pass
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: 2 operations share one pass
  x = sum(a * b)
  y = maxval(a)
  call apart
  ! The second needs all of the first.
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: sum runs as a kernel
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: sum runs as a kernel
  x = sum(a)
  y = sum(a - x)
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: elementwise runs as a kernel
  ! CHECK-NEXT: :[[#@LINE+2]]:3: remark: cshift runs as a kernel
  b = a + 1
  c = cshift(b, 1)
end subroutine
