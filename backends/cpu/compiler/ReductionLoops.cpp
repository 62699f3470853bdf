//===- ReductionLoops.cpp - Loops for kernels that reduce -----------------===//
//
// If the vector loop is parallel, each lane is one output and takes its terms
// in order. If it is a reduction, the lanes of several accumulators share the
// terms of one output. That can change more than rounding: lanes can overflow
// where the array does not, and lose the order of 0 and -0. Such results are
// easy to spot and rare, and are computed again in order.
//
//===----------------------------------------------------------------------===//

#include "Loops.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ferry;
using namespace ferry::cpu;

namespace {

class ReductionEmitter {
public:
  explicit ReductionEmitter(const Box &box)
      : b(box.b), box(box), kernel(box.schedule.kernel),
        vectorLoop(box.schedule.getVectorLoop()) {
    for (unsigned loop : llvm::seq(box.schedule.size()))
      (box.schedule.isReduction(loop) ? reductions : parallels).push_back(loop);
  }

  void emit(Width width);
  void emitFinish();

private:
  using Accumulators = ArrayRef<Accumulator>;

  void emitInOrder(unsigned outputs);
  /// Uses vectors where `fills` says that it can.
  void emitAcrossLanes(Width width, Value fills);
  void emitLanePerOutput(Width width);

  State getIdentities(Accumulators accumulators, unsigned lanes,
                      unsigned copies = 1);
  State getTerms(Accumulators accumulators, const Point &point, unsigned lanes,
                 bool inAnyOrder = false);
  /// Steps one copy of the accumulators in `state`. Unless `holdsZero`, the
  /// caller sees to it that a real product stays at zero.
  void step(State &state, unsigned copy, const State &terms, bool holdsZero);

  State reduceInOrder(const Point &point);
  State reduceIntoLanes(Accumulators accumulators, const Point &point,
                        Width width);
  State combineLanes(State state, unsigned count);
  Value isTrusted(const State &lanes, const State &result);

  /// These work on one copy of the accumulators for each of `starts`, which are
  /// indices of the loop `along`.
  State stepEach(State state, Point point, unsigned along,
                 ArrayRef<Index> starts, unsigned lanes);
  void storeEach(const State &state, Point point, unsigned along,
                 ArrayRef<Index> starts);
  void storeResult(const Point &point, const State &state) {
    storeEach(state, point, 0, point.front());
  }
  void storeOutput(const Point &point, const State &state);

  Emitter &b;
  const Box &box;
  const ArrayKernel &kernel;
  unsigned vectorLoop;
  SmallVector<unsigned> parallels, reductions;
};

} // namespace

static bool isReal(const Accumulator &accumulator) {
  return isa<FloatType>(getPartType(accumulator.getType()));
}

static bool isRealProduct(const Accumulator &accumulator) {
  return accumulator.combiner == Combiner::Product &&
         isa<FloatType>(accumulator.getType());
}

static Value isZero(Emitter &b, Value real) {
  return arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, real,
                               b.splat(b.getZeroAttr(real.getType()), 1));
}

State ReductionEmitter::getIdentities(Accumulators accumulators, unsigned lanes,
                                      unsigned copies) {
  State state;
  while (state.size() < copies * accumulators.size())
    for (const Accumulator &accumulator : accumulators)
      state.push_back(
          emitIdentity(b, accumulator.combiner, accumulator.getType(), lanes));
  return state;
}

/// The order of lanes that parting complex numbers gives at no extra cost, as
/// it moves nothing between 16-byte groups. LLVM merges the two shuffles.
static Value reorderForComplex(Emitter &b, Value part, unsigned laneBytes) {
  int64_t lanes = countLanes(part), half = 8 / laneBytes;
  if (lanes <= 2 * half)
    return part;
  return b.shuffle(part, part, lanes, [&](int64_t i) {
    return i / (2 * half) * half + i % half + i / half % 2 * (lanes / 2);
  });
}

State ReductionEmitter::getTerms(Accumulators accumulators, const Point &point,
                                 unsigned lanes, bool inAnyOrder) {
  auto getArgument = [&](BlockArgument argument) {
    Lanes value = box.getArgument(argument, point, lanes);
    if (inAnyOrder && isa<ComplexType>(kernel.accumulators.front().getType()))
      for (Value &part : value)
        part = reorderForComplex(b, part, box.schedule.laneBytes);
    return value;
  };
  BodyEmitter body(b, lanes, getArgument);
  State terms;
  for (const Accumulator &accumulator : accumulators)
    terms.push_back(body.getTerm(accumulator));
  return terms;
}

void ReductionEmitter::step(State &state, unsigned copy, const State &terms,
                            bool holdsZero) {
  for (auto [i, term] : llvm::enumerate(terms)) {
    const Accumulator &accumulator = kernel.accumulators[i];
    Lanes &running = state[copy * terms.size() + i];
    if (!holdsZero && isRealProduct(accumulator))
      running = {arith::MulFOp::create(b, running[0], term[0])};
    else
      running =
          emitStep(b, accumulator.combiner, running, term, accumulator.flags);
  }
}

void ReductionEmitter::storeOutput(const Point &point, const State &state) {
  unsigned lanes = countLanes(state[0][0]);
  auto getArgument = [&](BlockArgument argument) {
    for (auto [accumulator, value] : llvm::zip(kernel.accumulators, state))
      if (accumulator.result == argument)
        return value;
    return box.getArgument(argument, point, lanes);
  };
  box.output.store(b, point, vectorLoop,
                   kernel.result
                       ? BodyEmitter(b, lanes, getArgument).get(kernel.result)
                       : state[0]);
}

/// Where the vectors of a tile start. Those that would overrun step back.
static SmallVector<Index> getStarts(Index first, Index length, Width width) {
  return llvm::map_to_vector(llvm::seq(width.unroll), [&](int64_t copy) {
    return (first + copy * width.lanes).min(length - width.lanes);
  });
}

State ReductionEmitter::stepEach(State state, Point point, unsigned along,
                                 ArrayRef<Index> starts, unsigned lanes) {
  for (auto [copy, start] : llvm::enumerate(starts)) {
    point[along] = start;
    step(state, copy, getTerms(kernel.accumulators, point, lanes),
         /*holdsZero=*/true);
  }
  return state;
}

void ReductionEmitter::storeEach(const State &state, Point point,
                                 unsigned along, ArrayRef<Index> starts) {
  size_t count = kernel.accumulators.size();
  auto forEachCopy = [&](auto store) {
    for (auto [copy, start] : llvm::enumerate(starts)) {
      point[along] = start;
      store(State(ArrayRef(state).slice(copy * count, count)));
    }
  };
  auto toOutput = [&] {
    forEachCopy([&](const State &copy) { storeOutput(point, copy); });
  };
  if (box.partials.empty())
    return toOutput();
  b.branch(b.isNull(box.partials.front().data), toOutput, [&] {
    forEachCopy([&](const State &copy) {
      for (auto [view, value] : llvm::zip(box.partials, copy))
        view.store(b, point, vectorLoop, value);
    });
  });
}

State ReductionEmitter::reduceInOrder(const Point &point) {
  auto hasVanished = [&](const State &state) { return isZero(b, state[0][0]); };
  bool stopsAtZero = kernel.accumulators.size() == 1 &&
                     isRealProduct(kernel.accumulators.front());
  return box.forEachPoint(
      reductions, point, getIdentities(kernel.accumulators, 1),
      [&](const Point &at, State state) {
        step(state, 0, getTerms(kernel.accumulators, at, 1),
             /*holdsZero=*/!stopsAtZero);
        return state;
      },
      stopsAtZero ? Emitter::IsDone(hasVanished) : nullptr);
}

/// Takes `outputs` neighbouring outputs at a time, so that their chains of
/// steps overlap. Past the end, the last output is computed again.
void ReductionEmitter::emitInOrder(unsigned outputs) {
  if (parallels.empty() || outputs == 1)
    return box.forEachPoint(parallels, [&](const Point &point) {
      storeResult(point, reduceInOrder(point));
    });

  Accumulators all = kernel.accumulators;
  unsigned along = parallels.back();
  Index length = box.extents[along];
  box.forEachPoint(ArrayRef(parallels).drop_back(), [&](Point point) {
    b.loop(b.index(0), length, b.index(outputs), [&](Index first) {
      SmallVector<Index> starts = getStarts(first, length, {1, outputs});
      State state =
          box.forEachPoint(reductions, point, getIdentities(all, 1, outputs),
                           [&](const Point &at, const State &state) {
                             return stepEach(state, at, along, starts, 1);
                           });
      storeEach(state, point, along, starts);
    });
  });
}

//===----------------------------------------------------------------------===//
// The vector loop is a reduction
//===----------------------------------------------------------------------===//

/// True in the lanes from `first` on, computed on integers of `bytes` each.
static Value isLaneFrom(Emitter &b, Index first, unsigned lanes,
                        unsigned bytes) {
  Type type = b.getIntegerType(8 * bytes);
  auto numbers = llvm::map_to_vector(llvm::seq(lanes), [&](unsigned lane) {
    return Attribute(b.getIntegerAttr(type, lane));
  });
  Value lane = arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(lanes, type), numbers));
  Value bound = first;
  if (bound.getType() != type)
    bound = arith::TruncIOp::create(b, type, bound);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::sge, lane,
                               b.splat(bound, lanes));
}

State ReductionEmitter::reduceIntoLanes(Accumulators accumulators,
                                        const Point &point, Width width) {
  Index length = box.extents.back();
  int64_t lanes = width.lanes, stride = lanes * width.unroll;
  Index unrolledEnd = length / stride * stride;

  auto reduceRow = [&](Point at, State state) {
    state = b.loop(b.index(0), unrolledEnd, b.index(stride), state,
                   [&](Index i, State state) {
                     for (unsigned copy : llvm::seq(width.unroll)) {
                       at.back() = i + copy * lanes;
                       step(state, copy,
                            getTerms(accumulators, at, lanes, true), false);
                     }
                     return state;
                   });
    // The last vector steps back to fit, and drops the terms already taken.
    return b.loop(
        unrolledEnd, length, b.index(lanes), state, [&](Index i, State state) {
          at.back() = i.min(length - lanes);
          Value isNew =
              isLaneFrom(b, i - at.back(), lanes, box.schedule.laneBytes);
          State terms = getTerms(accumulators, at, lanes);
          for (auto [term, identity] :
               llvm::zip(terms, getIdentities(accumulators, lanes)))
            for (auto [part, neutral] : llvm::zip(term, identity))
              part = b.fence(arith::SelectOp::create(b, isNew, part, neutral));
          step(state, 0, terms, false);
          return state;
        });
  };
  return box.forEachPoint(ArrayRef(reductions).drop_back(), point,
                          getIdentities(accumulators, lanes, width.unroll),
                          reduceRow);
}

/// Folds the copies of `count` accumulators, and then their lanes, in halves.
State ReductionEmitter::combineLanes(State state, unsigned count) {
  for (unsigned copies = state.size() / count; copies > 1; copies /= 2)
    for (unsigned copy : llvm::seq(copies / 2))
      step(state, copy,
           State(
               ArrayRef(state).slice(size_t{copy + copies / 2} * count, count)),
           false);
  state.resize(count);

  for (unsigned lanes = countLanes(state[0][0]) / 2; lanes > 0; lanes /= 2) {
    State upper = state;
    for (auto [low, high] : llvm::zip(state, upper)) {
      for (auto [lowPart, highPart] : llvm::zip(low, high)) {
        Value whole = lowPart;
        lowPart = b.shuffle(whole, whole, lanes, [](int64_t i) { return i; });
        highPart = b.shuffle(whole, whole, lanes,
                             [&](int64_t i) { return lanes + i; });
      }
    }
    step(state, 0, upper, false);
  }
  return state;
}

/// Whether no lane of `vectors` holds `zero` with the other sign.
static Value agreeOnSign(Emitter &b, ArrayRef<Value> vectors, Value zero) {
  unsigned lanes = countLanes(vectors.front());
  Type bits =
      b.widen(b.getIntegerType(zero.getType().getIntOrFloatBitWidth()), lanes);
  Value opposite = arith::BitcastOp::create(
      b, bits, b.splat(arith::NegFOp::create(b, zero), lanes));
  Value agree = b.splat(b.boolean(true), lanes);
  for (Value vector : vectors)
    agree = b.both(agree, arith::CmpIOp::create(
                              b, arith::CmpIPredicate::ne, opposite,
                              arith::BitcastOp::create(b, bits, vector)));
  return vector::ReductionOp::create(b, vector::CombiningKind::AND, agree);
}

/// Whether `result`, which combines `lanes`, is right up to rounding.
Value ReductionEmitter::isTrusted(const State &lanes, const State &result) {
  Value trusted = b.boolean(true);
  for (auto [i, value] : llvm::enumerate(result)) {
    const Accumulator &accumulator = kernel.accumulators[i];
    if (!isReal(accumulator))
      continue;
    bool isExtremum = accumulator.combiner == Combiner::Max ||
                      accumulator.combiner == Combiner::Min;
    if (!isExtremum || result.size() < kernel.accumulators.size())
      for (Value part : value)
        trusted = b.both(trusted, math::IsFiniteOp::create(b, part));
    if (isRealProduct(accumulator))
      trusted = b.both(trusted, b.negate(isZero(b, value[0])));
    if (!isExtremum)
      continue;

    SmallVector<Value> copies;
    for (size_t copy = i; copy < lanes.size(); copy += result.size())
      copies.push_back(lanes[copy][0]);
    Value best = value[0];
    State agree = b.select(
        isZero(b, best), [&] { return State{{agreeOnSign(b, copies, best)}}; },
        [&] { return State{{b.boolean(true)}}; });
    trusted = b.both(trusted, agree[0][0]);
  }
  return trusted;
}

void ReductionEmitter::emitAcrossLanes(Width width, Value fills) {
  // Under a mask, the fallbacks are needed too often to leave for a second
  // pass.
  Accumulators all = kernel.accumulators;
  Accumulators eager = all.take_until([](const Accumulator &accumulator) {
    return accumulator.isFallback && !accumulator.mask;
  });
  Box assumed = width.gathers ? box : box.assumeContiguous();

  box.forEachPoint(parallels, [&](const Point &point) {
    auto withVerdict = [&](State result, Value trusted) {
      llvm::append_range(result,
                         getIdentities(all.drop_front(result.size()), 1));
      result.push_back({trusted});
      return result;
    };
    State fast = b.select(
        fills,
        [&] {
          State lanes =
              ReductionEmitter(assumed).reduceIntoLanes(eager, point, width);
          State result = combineLanes(lanes, eager.size());
          return withVerdict(result, isTrusted(lanes, result));
        },
        [&] { return withVerdict({}, b.boolean(false)); });
    Value trusted = fast.pop_back_val().front();
    storeResult(point, b.select(
                           trusted, [&] { return fast; },
                           [&] { return reduceInOrder(point); }));
  });
}

//===----------------------------------------------------------------------===//
// The vector loop is parallel
//===----------------------------------------------------------------------===//

/// Sweeps a few rows of terms at a time along a stretch of outputs, so that
/// memory is read in a few long runs. Between sweeps the accumulators wait in a
/// buffer that stays in the first-level cache.
void ReductionEmitter::emitLanePerOutput(Width width) {
  constexpr int64_t stretchBytes = 8192, sweepRows = 8;
  Accumulators all = kernel.accumulators;
  unsigned rowLoop = reductions.front();
  Index length = box.extents.back(), rows = box.extents[rowLoop];
  int64_t lanes = width.lanes, tile = lanes * width.unroll;
  int64_t laneBytes = box.schedule.laneBytes;
  int64_t stretch = stretchBytes / laneBytes;
  State identities = getIdentities(all, lanes, width.unroll);

  int64_t slots = 0;
  for (const Lanes &value : identities)
    slots += int64_t(value.size());
  // The tile at offset i in the stretch keeps its slots together.
  Value buffer;
  auto forEachSlot = [&](State &state, Index offset, auto visit) {
    if (!buffer)
      buffer = b.allocate(stretchBytes * slots / width.unroll, 64);
    Index byte = offset * (slots / width.unroll * laneBytes);
    for (Lanes &value : state) {
      for (Value &part : value) {
        visit(part, b.offset(buffer, byte));
        byte = byte + lanes * laneBytes;
      }
    }
  };

  auto sweepTile = [&](Point point, Index left, Index i, Index top,
                       Index bottom) {
    SmallVector<Index> starts = getStarts(i, length, width);
    State state = b.select(
        top.equals(b.index(0)), [&] { return identities; },
        [&] {
          State saved = identities;
          forEachSlot(saved, i - left, [&](Value &part, Value slot) {
            part = b.load(part.getType(), slot);
          });
          return saved;
        });
    state = b.loop(top, bottom, b.index(1), state,
                   [&](Index row, const State &state) {
                     Point at = point;
                     at[rowLoop] = row;
                     return stepEach(state, at, vectorLoop, starts, lanes);
                   });
    b.branch(
        bottom.isBelow(rows),
        [&] {
          forEachSlot(state, i - left,
                      [&](Value part, Value slot) { b.store(part, slot); });
        },
        [&] { storeEach(state, point, vectorLoop, starts); });
  };

  // An empty reduction still needs one sweep, to store its identity.
  Index rowsEnd = rows.max(b.index(1));
  Value isOneSweep = length.getConstant() && rows.getConstant()
                         ? b.boolean(true)
                         : length.isBelow(b.index(4 * tile));
  Index sweep = b.choose(isOneSweep, rowsEnd, b.index(sweepRows));
  box.forEachPoint(ArrayRef(parallels).drop_back(), [&](const Point &point) {
    b.loop(b.index(0), length, b.index(stretch), [&](Index left) {
      b.loop(b.index(0), rowsEnd, sweep, [&](Index top) {
        b.loop(left, (left + stretch).min(length), b.index(tile), [&](Index i) {
          sweepTile(point, left, i, top, (top + sweep).min(rows));
        });
      });
    });
  });
}

/// Sums of f32 finish in f64, where thousands of partial results lose nothing.
void ReductionEmitter::emitFinish() {
  auto convertSums = [&](State state, Type type, auto create) {
    for (auto [accumulator, value] : llvm::zip(kernel.accumulators, state))
      if (accumulator.combiner == Combiner::Sum &&
          getPartType(accumulator.getType()).isF32())
        for (Value &part : value)
          part = create(type, part);
    return state;
  };
  auto widen = [&](const State &state) {
    return convertSums(state, b.getF64Type(), [&](Type type, Value part) {
      return arith::ExtFOp::create(b, type, part);
    });
  };
  box.forEachPoint(parallels, [&](const Point &point) {
    State total = box.forEachPoint(
        reductions, point, widen(getIdentities(kernel.accumulators, 1)),
        [&](const Point &at, State state) {
          State terms;
          for (const View &view : box.partials)
            terms.push_back(view.load(b, at, vectorLoop, 1));
          step(state, 0, widen(terms), /*holdsZero=*/true);
          return state;
        });
    storeOutput(point,
                convertSums(total, b.getF32Type(), [&](Type type, Value part) {
                  return arith::TruncFOp::create(b, type, part);
                }));
  });
}

void ReductionEmitter::emit(Width width) {
  bool isAcrossLanes = box.schedule.isReduction(vectorLoop);
  if (width.lanes == 1 || (!isAcrossLanes && reductions.size() > 1))
    return emitInOrder(1);
  // Folding the lanes of each output pays only after two vectors.
  bool foldsOften = isAcrossLanes && !parallels.empty();
  Value fills =
      box.reaches(vectorLoop, int64_t{width.lanes} * (foldsOften ? 2 : 1));
  if (!width.gathers)
    fills = b.both(fills, box.isContiguous());
  if (parallels.empty())
    return emitAcrossLanes(width, fills);
  b.branch(
      fills,
      [&] {
        if (isAcrossLanes)
          return emitAcrossLanes(width, b.boolean(true));
        ReductionEmitter(width.gathers ? box : box.assumeContiguous())
            .emitLanePerOutput(width);
      },
      [&] { emitInOrder(width.unroll); });
}

void cpu::emitReductionLoops(const Box &box, Width width) {
  ReductionEmitter(box).emit(width);
}

void cpu::emitFinishLoops(const Box &box) {
  ReductionEmitter(box).emitFinish();
}
