#include "core/analysis/modules/module_costs.h"

#include <gtest/gtest.h>

#include "core/model/builder/builder.h"
#include "tests/support/samples.h"

namespace tidemark {
namespace {

constexpr ModuleId kModel{1};
constexpr ModuleId kList{2};
constexpr ModuleId kFirst{3};
constexpr ModuleId kSecond{4};

/// The model keeps 100 bytes; each of two layers in a list that is never called keeps 10 and borrows 1,000.
std::shared_ptr<const Recording> twoLayers() {
  Trace trace;
  StackTable& stacks = trace.tables.stacks;
  trace.modules.push_back({stacks.intern("Net"), stacks.intern("Net"), kNoModule, 1});
  trace.modules.push_back({stacks.intern("layers"), stacks.intern("ModuleList"), kModel, 0});
  trace.modules.push_back({stacks.intern("layers.0"), stacks.intern("Linear"), kList, 20});
  trace.modules.push_back({stacks.intern("layers.1"), stacks.intern("Linear"), kList, 30});
  DeviceTrace& device =
      trace.devices.emplace_back(DeviceTrace{.kind = DeviceKind::Cpu, .initialState = DeviceState{}});
  const auto add = [&](Action action, Address address, Bytes size, ModuleId module) {
    device.events.push_back(
        TraceEvent{address, size, 0, kEmptyStack, trace.tables.intern({.module = module}), action});
  };
  add(Action::Alloc, 1, 100, kModel);
  trace.keptStorages = {{1, 5}, {9, 20}};  // both layers keep the second
  device.moduleCalls.push_back({kModel, {0, 7}, 0, false, 500, 900, 70, 0, 1});
  for (const ModuleId layer : {kFirst, kSecond}) {
    const Moment entry = device.events.size();
    add(Action::Alloc, 2, 1000, layer);
    add(Action::Alloc, layer, 10, layer);
    add(Action::FreeCompleted, 2, 1000, layer);
    device.moduleCalls.push_back({layer, {entry, entry + 3}, 1, false, 600, 700, 30, 1, 1});
  }
  Progress progress;
  return std::make_shared<Recording>(buildRecording(std::move(trace), progress));
}

TEST(ModuleCosts, IncludeChildrenAndGiveOwnFiguresApart) {
  const auto view = test::viewOf(twoLayers());
  const ModuleRow model = moduleCosts(*view, view->source.device.wholeRange())[kModel];
  EXPECT_EQ(model.calls, 1);
  EXPECT_EQ(model.inclusive.forwardDelta, 120);
  EXPECT_EQ(model.own.forwardDelta, 100);
  EXPECT_EQ(model.forwardPeak, 1120);
  EXPECT_EQ(model.inclusive.saved, 70);
  EXPECT_EQ(model.own.saved, 10);
  EXPECT_EQ(model.inclusive.activation, 25);
  EXPECT_EQ(model.own.activation, 5);
  EXPECT_EQ(model.own.rssDelta, 200);
  EXPECT_EQ(model.inclusive.parameters, 51);
  EXPECT_EQ(model.backwardPeak, std::nullopt);
}

TEST(ModuleCosts, GiveAContainerTheSumOfItsChildren) {
  const auto view = test::viewOf(twoLayers());
  const ModuleRow list = moduleCosts(*view, view->source.device.wholeRange())[kList];
  EXPECT_EQ(list.calls, 0);
  EXPECT_EQ(list.inclusive.saved, 60);
  EXPECT_EQ(list.inclusive.activation, 20);
  EXPECT_EQ(list.inclusive.forwardDelta, 20);
}

TEST(ModuleCosts, ObeyTheFilter) {
  const auto view = test::viewOf(twoLayers(), "size>50 size<500");
  const std::vector<ModuleRow> rows = moduleCosts(*view, view->source.device.wholeRange());
  EXPECT_EQ(rows[kModel].inclusive.forwardDelta, 100);
  EXPECT_TRUE(rows[kModel].shown);
  EXPECT_FALSE(rows[kList].shown);
}

}  // namespace
}  // namespace tidemark
