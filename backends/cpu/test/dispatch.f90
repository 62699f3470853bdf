! Without -march, tasks come for each instruction set and the host uses none.
! RUN: ferry --target=x86_64-linux-gnu -O2 -S %s -o - | FileCheck %s --check-prefix=PORTABLE
! PORTABLE-LABEL: total_:
! PORTABLE-NOT: {{[yz]mm}}
! PORTABLE-LABEL: __ferry_sum_0.avx2:
! PORTABLE-COUNT-4: vaddps {{.*}}%ymm
! PORTABLE-LABEL: __ferry_sum_0.avx512:
! PORTABLE-COUNT-4: vaddps {{.*}}%zmm

! RUN: ferry --target=x86_64-linux-gnu -march=znver3 -O2 -S %s -o - | not grep -E 'zmm|ferry_rt_cpu_level'
! RUN: ferry --target=x86_64-linux-gnu -march=znver5 -O2 -S %s -o - | grep zmm
! RUN: ferry --target=aarch64-linux-gnu -O2 -S %s -o - | FileCheck %s --check-prefix=ARM
! ARM-LABEL: __ferry_sum_0.baseline:
! ARM-COUNT-4: fadd v{{[0-9]+}}.4s
real function total(a)
  real :: a(:)
  total = sum(a)
end function
