! RUN: %fresh && cp %s 'it'\''s "odd" \ é.f90' && ferry -O2 *.f90 -o program
! RUN: ./program 2>&1 | count 1
! RUN: env FERRY_PROFILE=0 FERRY_DEVICE=cpu ./program 2>&1 | count 1

! RUN: env FERRY_PROFILE=1 ./program 2>&1 | FileCheck %s --check-prefix=TABLE
! TABLE: seconds calls threads device variant operation source
! TABLE-NEXT: 0.{{[0-9]+}} 3 2 cpu {{[a-z0-9-]+}} matmul it's "odd" \ é.f90:33

! RUN: env FERRY_PROFILE=out.json FERRY_CPU=baseline ./program
! RUN: python3 -m json.tool --compact --no-ensure-ascii out.json | FileCheck %s --check-prefix=JSON
! JSON: {"kernels":[{"source":"it's \"odd\" \\ é.f90:33","operation":"matmul","device":"cpu","variant":"baseline","threads":2,"calls":3,"seconds":0.
! JSON-SAME: "operation":"sum"
! JSON-SAME: ],"bytes_to_device":0,"bytes_from_device":0}

! RUN: not env FERRY_PROFILE=missing/out.json ./program 2>&1 | FileCheck %s --check-prefix=PATH
! PATH: ferry: error: cannot write the FERRY_PROFILE file 'missing/out.json': No such file
! RUN: not env FERRY_DEVICE=cuda ./program 2>&1 | FileCheck %s --check-prefix=DEVICE
! DEVICE: ferry: error: FERRY_DEVICE is 'cuda', but this program has no such device
! RUN: not env FERRY_CPU=sse ./program 2>&1 | FileCheck %s --check-prefix=CPU
! CPU: ferry: error: FERRY_CPU is 'sse'

! A file name that is not UTF-8 still gives valid JSON.
! RUN: cp %s "$(printf 'caf\351.f90')" && ferry -O2 caf*.f90 -o latin1
! RUN: env FERRY_PROFILE=out.json ./latin1 && python3 -m json.tool out.json

program profile
  implicit none
  real, allocatable :: a(:, :), b(:, :)
  integer :: i
  allocate (a(500, 500), source=1.0)
  do i = 1, 3
    a(i, i) = 0
    b = matmul(a, a)
  end do
  print *, sum(b(:, :9))
end program
