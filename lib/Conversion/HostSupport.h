//===- HostSupport.h - FIR that the conversions share -----------*- C++ -*-===//

#ifndef FERRY_CONVERSION_HOSTSUPPORT_H
#define FERRY_CONVERSION_HOSTSUPPORT_H

#include "flang/Optimizer/Builder/FIRBuilder.h"
#include "flang/Optimizer/Builder/HLFIRTools.h"

namespace ferry {

/// The memory of a variable, in Fortran's order of dimensions.
struct Layout {
  mlir::Value address;
  llvm::SmallVector<mlir::Value> extents;
  llvm::SmallVector<mlir::Value> byteStrides;
};

/// Builds the host's side of one operation in the source.
class HostBuilder : public fir::FirOpBuilder {
public:
  /// Inserts before `op`.
  HostBuilder(mlir::Operation *op, llvm::StringRef operation,
              const fir::KindMapping &kinds, mlir::SymbolTable &symbols);

  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return createOrFold<Op>(loc, std::forward<Args>(args)...);
  }
  mlir::Value index(int64_t value) {
    return createIntegerConstant(loc, getIndexType(), value);
  }
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value lhs,
                      mlir::Value rhs) {
    return make<mlir::arith::CmpIOp>(predicate, lhs, rhs);
  }
  mlir::Value product(mlir::ValueRange factors);

  /// A constant C string, which may hold NULs.
  mlir::Value string(llvm::StringRef text);
  /// This operation's site, as ferry_rt.h defines it.
  mlir::Value site();
  /// Calls a C function, declaring it from the arguments' types. Returns its
  /// result if `resultType` is not null.
  mlir::Value call(llvm::StringRef name, mlir::ValueRange arguments,
                   mlir::Type resultType = {});
  /// Stops the program if `found != expected` and `unless` is null or false.
  void requireEqual(const llvm::Twine &what, mlir::Value found,
                    mlir::Value expected, mlir::Value unless = {});

  Layout getLayout(hlfir::Entity variable);
  mlir::Type getBytePointerType() { return getRefType(getI8Type()); }

  mlir::Location loc;
  llvm::StringRef operation;
};

} // namespace ferry

#endif // FERRY_CONVERSION_HOSTSUPPORT_H
