//===- Box.cpp - A kernel's operands over a range of its loops ------------===//

#include "Box.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ferry;
using namespace ferry::cpu;

Value View::getAddress(Emitter &b, const Point &point) const {
  Value address = data;
  for (auto [index, stride] : llvm::zip(point, strides))
    if (stride)
      address = b.offset(address, index * stride);
  return address;
}

Lanes View::load(Emitter &b, const Point &point, unsigned loop,
                 unsigned lanes) const {
  Value first = getAddress(b, point);
  auto loadRun = [&](Value address, unsigned count) {
    return fromMemory(b, b.load(getMemoryType(b, element, count), address),
                      element);
  };
  Index stride = strides[loop];
  if (lanes == 1 || (stride && stride.getConstant() == getBytes(element)))
    return loadRun(first, lanes);
  if (!stride)
    return llvm::map_to_vector<2>(
        loadRun(first, 1), [&](Value part) { return b.splat(part, lanes); });

  auto elements = llvm::map_to_vector(llvm::seq(lanes), [&](unsigned lane) {
    return loadRun(b.offset(first, stride * lane), 1);
  });
  Lanes result;
  for (unsigned part : llvm::seq(elements.front().size()))
    result.push_back(
        b.gather(lanes, [&](unsigned lane) { return elements[lane][part]; }));
  return result;
}

void View::store(Emitter &b, const Point &point, unsigned loop,
                 const Lanes &value) const {
  Value first = getAddress(b, point);
  unsigned lanes = countLanes(value.front());
  if (lanes == 1 || strides[loop].getConstant() == getBytes(element))
    return b.store(toMemory(b, value, element), first);
  for (unsigned lane : llvm::seq(lanes)) {
    Lanes one = llvm::map_to_vector<2>(
        value, [&](Value part) { return b.getLane(part, lane); });
    b.store(toMemory(b, one, element), b.offset(first, strides[loop] * lane));
  }
}

static bool isScalar(BlockArgument argument) {
  return !isa<TensorType>(argument.getType());
}

static ArrayRef<BlockArgument> getArguments(const ArrayKernel &kernel) {
  return FunctionOpInterface(kernel.function).getArguments();
}

SmallVector<Type> Box::getEntryTypes(Emitter &b, const ArrayKernel &kernel) {
  SmallVector<Type> types{b.getPointerType()};
  for (BlockArgument argument : getArguments(kernel)) {
    Type type = argument.getType();
    if (auto tensor = dyn_cast<TensorType>(type)) {
      types.push_back(b.getPointerType());
      types.append(2 * tensor.getRank(), b.getI64Type());
    } else if (isa<ComplexType>(type)) {
      types.append(2, getPartType(type));
    } else {
      types.push_back(type);
    }
  }
  return types;
}

Box Box::fromArguments(Emitter &b, const Schedule &schedule,
                       ValueRange arguments) {
  const ArrayKernel &kernel = schedule.kernel;
  Box box(b, schedule);
  DenseMap<Value, ValueRange> tensors;
  for (BlockArgument argument : getArguments(kernel)) {
    Type type = argument.getType();
    size_t count = isa<ComplexType>(type) ? 2 : 1;
    if (auto tensor = dyn_cast<TensorType>(type)) {
      count += 2 * tensor.getRank();
      tensors[argument] = arguments.take_front(count);
    } else if (type.isBF16()) {
      box.scalars[argument] = fromMemory(
          b, arith::BitcastOp::create(b, b.getI16Type(), arguments[0]), type);
    } else {
      box.scalars[argument] = arguments.take_front(count);
    }
    arguments = arguments.drop_front(count);
  }

  box.extents.resize(schedule.size());
  auto getView = [&](const Access &access) {
    ValueRange words = tensors[access.tensor];
    View view{access.getElementType(), words[0], Point(schedule.size())};
    for (auto [dim, kernelLoop] : llvm::enumerate(access.loops)) {
      unsigned loop = schedule.getPosition(kernelLoop);
      Index extent(b, words[1 + dim]);
      box.extents[loop] =
          box.extents[loop] ? box.extents[loop].min(extent) : extent;
      view.strides[loop] = {b, words[1 + access.loops.size() + dim]};
    }
    return view;
  };
  box.inputs = llvm::map_to_vector(kernel.inputs, getView);
  box.output = getView(kernel.output);
  for (auto [loop, extent] : llvm::enumerate(box.extents))
    if (ShapedType::isStatic(schedule.getStaticExtent(loop)))
      extent = b.index(schedule.getStaticExtent(loop));
  return box;
}

Box Box::fromFrame(Emitter &b, const Schedule &schedule, Value frame) {
  const ArrayKernel &kernel = schedule.kernel;
  Box box(b, schedule);
  int64_t word = 0;
  auto read = [&](Type type) {
    return b.load(type, b.offset(frame, b.index(8 * word++)));
  };
  auto readView = [&](Type element, ArrayRef<unsigned> kernelLoops) {
    View view{element, read(b.getPointerType()), Point(schedule.size())};
    int64_t strides = word;
    for (unsigned kernelLoop : kernelLoops) {
      unsigned loop = schedule.getPosition(kernelLoop);
      word = strides + loop;
      view.strides[loop] = {b, read(b.getI64Type())};
    }
    word = strides + schedule.size();
    return view;
  };

  for ([[maybe_unused]] unsigned loop : llvm::seq(schedule.size()))
    box.extents.emplace_back(b, read(b.getI64Type()));
  for (const Access &input : kernel.inputs)
    box.inputs.push_back(readView(input.getElementType(), input.loops));
  box.output = readView(kernel.output.getElementType(), kernel.output.loops);
  for (const Accumulator &accumulator : kernel.accumulators) {
    View view = readView(accumulator.getType(),
                         llvm::to_vector(llvm::seq(schedule.size())));
    view.strides.back() = b.index(getBytes(view.element));
    box.partials.push_back(view);
  }
  for (BlockArgument scalar :
       llvm::make_filter_range(getArguments(kernel), isScalar)) {
    Lanes &parts = box.scalars[scalar];
    parts.resize(isa<ComplexType>(scalar.getType()) ? 2 : 1);
    for (Value &part : parts)
      part = read(getPartType(scalar.getType()));
  }
  return box;
}

SmallVector<Value> Box::getFrameWords() const {
  SmallVector<Value> words(extents.begin(), extents.end());
  for (const View &view :
       llvm::concat<const View>(ArrayRef(inputs), ArrayRef(output))) {
    words.push_back(view.data);
    for (Index stride : view.strides)
      words.push_back(stride ? stride : b.index(0));
  }
  for (size_t i : llvm::seq(schedule.kernel.accumulators.size())) {
    // A task looks only at the first address until the runtime sets them all.
    words.push_back(i == 0 ? Value(b.index(0)) : Value());
    words.append(schedule.size(), Value());
  }
  for (const auto &[argument, parts] : scalars)
    llvm::append_range(words, parts);
  return words;
}

Index Box::countPoints() const {
  Index points = b.index(1);
  for (Index extent : extents)
    points = points * extent;
  return points;
}

void Box::collapse() {
  Index &length = extents.back();
  Value continues = b.boolean(true);
  for (unsigned loop : schedule.collapsible) {
    for (const View &view :
         llvm::concat<const View>(ArrayRef(inputs), ArrayRef(output)))
      if (view.strides[loop])
        continues = b.both(
            continues, view.strides[loop].equals(view.strides.back() * length));
    length = b.choose(continues, length * extents[loop], length);
    extents[loop] = b.choose(continues, b.index(1), extents[loop]);
  }
}

template <typename Self, typename Visit>
void Box::forEachFastStride(Self &box, Visit visit) {
  auto visitView = [&](auto &view, const Access &access) {
    if (std::optional<unsigned> loop = box.schedule.getContiguousLoop(access))
      visit(view.strides[*loop], box.b.index(getBytes(view.element)));
  };
  for (auto [view, access] : llvm::zip(box.inputs, box.schedule.kernel.inputs))
    visitView(view, access);
  visitView(box.output, box.schedule.kernel.output);
}

Value Box::isContiguous() const {
  Value all = b.boolean(true);
  forEachFastStride(*this, [&](Index stride, Index bytes) {
    all = b.both(all, stride.equals(bytes));
  });
  return all;
}

Box Box::assumeContiguous() const {
  Box copy = *this;
  forEachFastStride(copy, [](Index &stride, Index bytes) { stride = bytes; });
  return copy;
}

Lanes Box::getArgument(BlockArgument argument, const Point &point,
                       unsigned lanes) const {
  if (argument.getOwner() == schedule.kernel.body)
    return inputs[argument.getArgNumber()].load(
        b, point, schedule.getVectorLoop(), lanes);
  return llvm::map_to_vector<2>(scalars.lookup(argument), [&](Value part) {
    return b.splat(part, lanes);
  });
}

State Box::forEachPoint(ArrayRef<unsigned> loops, Point point,
                        const State &initial,
                        function_ref<State(const Point &, State)> body,
                        Emitter::IsDone isDone) const {
  if (loops.empty())
    return body(point, initial);
  return b.loop(
      b.index(0), extents[loops.front()], b.index(1), initial,
      [&](Index i, const State &state) {
        point[loops.front()] = i;
        return forEachPoint(loops.drop_front(), point, state, body, isDone);
      },
      isDone);
}

void Box::forEachPoint(ArrayRef<unsigned> loops,
                       function_ref<void(const Point &)> body) const {
  forEachPoint(loops, Point(schedule.size(), b.index(0)), {},
               [&](const Point &point, const State &) {
                 body(point);
                 return State();
               });
}
