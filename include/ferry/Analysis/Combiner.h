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
///
/// `First` and `Last` follow the `Max` or `Min` before them, their leader. They
/// keep the term, a position, that came with its first or its last extreme.
enum class Combiner : uint8_t {
  Sum,
  Product,
  Max,
  Min,
  And,
  Or,
  Xor,
  First,
  Last
};

inline bool isExtremum(Combiner combiner) {
  return combiner == Combiner::Max || combiner == Combiner::Min;
}
inline bool isFollower(Combiner combiner) {
  return combiner == Combiner::First || combiner == Combiner::Last;
}

/// A constant attribute of the scalar `type`.
mlir::Attribute getIdentity(Combiner combiner, mlir::Type type);

mlir::Value buildIdentity(mlir::ImplicitLocOpBuilder &b, Combiner combiner,
                          mlir::Type type);

/// Whether `term` is more extreme than `running`, or, if `orEqual`, as extreme.
mlir::Value buildIsBetter(mlir::ImplicitLocOpBuilder &b, Combiner extremum,
                          mlir::Value running, mlir::Value term, bool orEqual);

/// `running` with `term` combined into it; not for a follower.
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
/// `leader` is the step before it, if any, and `leaderRunning` where that
/// starts.
std::optional<Step> matchStep(mlir::Value running, mlir::Value next,
                              const Step *leader, mlir::Value leaderRunning);

} // namespace ferry

#endif // FERRY_ANALYSIS_COMBINER_H
