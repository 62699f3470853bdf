! RUN: %fresh
! RUN: ferry --version | FileCheck %s --check-prefix=VERSION
! VERSION: flang version 22.
! VERSION: Ferry {{[0-9]+\.[0-9]+\.[0-9]+}}
! RUN: ferry --help | FileCheck %s --check-prefix=HELP
! HELP: flang LLVM compiler
! HELP: -fno-ferry

! Without kernels, the code is Flang's to the byte.
! RUN: flang -O2 -c %s -o flang.o && ferry -O2 -fno-ferry -c %s -o plain.o && cmp flang.o plain.o
! RUN: flang -O0 -c %s -o flang.o && ferry -O0 -c %s -o plain.o && cmp flang.o plain.o
! RUN: ferry -O2 -fno-ferry -fferry -S -emit-llvm %s -o - | grep ferry_rt_cpu_run

! The value of another option is not ours.
! RUN: ferry -O2 -c %s -o -fno-ferry && llvm-nm ./-fno-ferry | grep ferry_rt

! RUN: ferry -O2 -c --accel-emit=ir/nested %s
! RUN: grep linalg.generic ir/nested/options.sum_0.mlir

! RUN: ferry -O2 -fsyntax-only %s
! RUN: ferry -O2 -E %s | grep -i 'sum *(a)'
! RUN: ferry -O2 -c -emit-llvm %s -o code.bc && ferry -O2 -c code.bc
! RUN: ferry -O2 -c -x f95 -ffree-form - -o stdin.o < %s
real function total(a)
  use iso_fortran_env
  real(real32) :: a(:)
  total = sum(a)
end function
