//===- MergeKernels.cpp - Compile each distinct kernel once ---------------===//
//
// A file often repeats an expression on other arrays. The source line travels
// with the launch, so such kernels can be one.
//
//===----------------------------------------------------------------------===//

#include "ferry/Dialect/FerryOps.h"
#include "ferry/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ferry {
#define GEN_PASS_DEF_MERGEKERNELS
#include "ferry/TransformsPasses.h.inc"
} // namespace ferry

using namespace mlir;
using namespace ferry;

namespace {

struct MergeKernels : ferry::impl::MergeKernelsBase<MergeKernels> {
  void runOnOperation() override {
    ModuleOp kernels = getKernelModule(getOperation());
    if (!kernels)
      return;

    DenseMap<Type, SmallVector<func::FuncOp>> distinct;
    DenseMap<StringAttr, FlatSymbolRefAttr> replacements;
    for (auto kernel :
         llvm::make_early_inc_range(kernels.getOps<func::FuncOp>())) {
      auto &candidates = distinct[kernel.getFunctionType()];
      const auto *same = llvm::find_if(candidates, [&](func::FuncOp other) {
        return kernel->getDiscardableAttrDictionary() ==
                   other->getDiscardableAttrDictionary() &&
               OperationEquivalence::isRegionEquivalentTo(
                   &kernel.getBody(), &other.getBody(),
                   OperationEquivalence::IgnoreLocations);
      });
      if (same == candidates.end()) {
        candidates.push_back(kernel);
        continue;
      }
      replacements[kernel.getNameAttr()] = SymbolRefAttr::get(*same);
      kernel.erase();
    }

    getOperation().walk([&](LaunchOp launch) {
      if (auto same =
              replacements.lookup(launch.getKernel().getLeafReference()))
        launch.setKernelAttr(
            SymbolRefAttr::get(kernels.getSymNameAttr(), same));
    });
  }
};

} // namespace
