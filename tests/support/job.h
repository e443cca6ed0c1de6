#pragma once

#include <deque>
#include <random>

#include "tests/support/network.h"

namespace tidemark::test {

enum class Loop : std::uint8_t {
  Plain,
  /// Under autocast, with a gradient scaler that skips some updates.
  Amp,
  Gan,
  /// Sequences of varying length, and a hidden state that is carried on.
  Lstm,
  /// A library runs the loop, and the optimizer calls forward and backward.
  Lightning,
  Accumulation,
  TwoOptimizers,
  /// Evaluation after every fourth step.
  WithEvaluation,
  Inference,
  /// Each step is a request of several tokens, with a KV cache.
  Generation,
};

/// What the program does with each step's output, at kHabitSite.
enum class Habit : std::uint8_t {
  None,
  Leak,
  LeakEveryThird,
  /// From the fourth step on.
  LateLeak,
  /// Keeps a forward pass with its graph.
  KeepsGraph,
  Queue,
  WarmUp,
  LateState,
  /// One entry for each of a few shapes.
  Cache,
  /// A list that is cleared every fifth step.
  EpochList,
  Growing,
  Cycle,
};

constexpr std::string_view kHabitSite = "/job/metrics.py:14";

/// A seeded training or inference job.
class Job {
 public:
  struct Plan {
    Loop loop = Loop::Plain;
    Habit habit = Habit::None;
    int steps = 12;
    unsigned seed = 0;
    Script::Options options;
    /// That step's batch is `times` as large, or with `repeatsForward`, passes that often through the model.
    std::optional<int> oddStep;
    int times = 8;
    bool repeatsForward = false;
  };

  /// Runs it to its end, or to an OOM.
  explicit Job(const Plan& plan);

  Script script;
  std::shared_ptr<const Recording> recording;
  /// What the habit keeps each time.
  Bytes keptBytes = 0;

 private:
  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  void runStep();
  void runUnderLibrary();
  void runGan();
  void generate();
  void evaluate();
  Tensor batch(Category purpose);
  void trainOnBatch();
  void indulge();
  void collectCycles();

  Plan plan_;
  std::mt19937 random_;
  int step_ = 0;
  int nextCollection_ = 4;
  Bytes batchBytes_ = 0;
  std::deque<Network> networks_;
  std::deque<Optimizer> optimizers_;
  /// The loop's variables, which live until the next step sets them.
  Tensor input_;
  Output output_;
  Tensor loss_;
  Tensor hidden_;
  std::deque<Tensor> kept_;
  std::map<int, Tensor> cache_;
};

}  // namespace tidemark::test
