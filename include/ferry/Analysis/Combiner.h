//===- Combiner.h - How a reduction combines its terms ----------*- C++ -*-===//
//
// The one place that builds and recognises the step of a reduction. The
// builders take scalars or vectors.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_ANALYSIS_COMBINER_H
#define FERRY_ANALYSIS_COMBINER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace ferry {

/// All are associative up to rounding. For reals, as in Flang's runtime:
///  - a product that has reached zero stays there, whatever follows;
///  - `Max` and `Min` skip NaNs, and keep the first of 0 and -0.
enum class Combiner : uint8_t { Sum, Product, Max, Min };

/// A constant attribute of the scalar `type`.
mlir::Attribute getIdentity(Combiner combiner, mlir::Type type);

mlir::Value buildIdentity(mlir::ImplicitLocOpBuilder &b, Combiner combiner,
                          mlir::Type type);

/// `running` with `term` combined into it.
mlir::Value buildStep(mlir::ImplicitLocOpBuilder &b, Combiner combiner,
                      mlir::Value running, mlir::Value term,
                      mlir::arith::FastMathFlags flags = {});

struct Step {
  Combiner combiner;
  mlir::Value term;
  /// Null, or the condition under which the term counts.
  mlir::Value mask = {};
  mlir::arith::FastMathFlags flags = {};
};

/// Recognises `next` as one step from `running`, perhaps under a select.
std::optional<Step> matchStep(mlir::Value running, mlir::Value next);

} // namespace ferry

#endif // FERRY_ANALYSIS_COMBINER_H
