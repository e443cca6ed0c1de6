#include "tests/support/job.h"

namespace tidemark::test {
namespace {

constexpr std::string_view kTrain = "/job/train.py";
constexpr std::string_view kLibrary = "/env/lib/python3.12/site-packages/lightning/loops.py";

}  // namespace

Job::Job(const Plan& plan) : script(plan.options), plan_(plan), random_(plan.seed) {
  keptBytes = between(1, 64) * (16 * kKiB);
  batchBytes_ = between(64, 256) * kKiB;
  const auto main = script.call(kTrain, "<module>", 5);
  const auto kind = static_cast<Optimizer::Kind>(between(0, 3));
  for (int i = 0; i < (plan.loop == Loop::Gan || plan.loop == Loop::TwoOptimizers ? 2 : 1); ++i) {
    const int layers = between(3, 8);
    networks_
        .emplace_back(script, i == 0 ? "/job/model.py" : "/job/head.py", layers, between(100, 900) * kKiB)
        .autocast = plan.loop == Loop::Amp;
    optimizers_.emplace_back(script, networks_.back(), kind);
  }
  script.line(9);
  const auto fit = script.call(plan.loop == Loop::Lightning ? kLibrary : kTrain, "fit", 20);
  try {
    for (; step_ < plan.steps; ++step_) runStep();
  } catch (const Script::OutOfMemory&) {
    script.line(90);  // the handler
  }
  recording = script.dump();
}

Tensor Job::batch(Category purpose) {
  const bool varies = plan_.loop == Loop::Lstm || plan_.loop == Loop::Generation;
  const int times = plan_.oddStep == step_ && !plan_.repeatsForward ? plan_.times : 1;
  return script.tensor((times * batchBytes_) + (varies ? between(0, 100) * kKiB : 0), purpose);
}

void Job::trainOnBatch() {
  script.line(21);
  input_ = batch(Category::Activations);
  script.line(22);
  output_ = networks_[0].forward(input_);
  std::vector<Output> repeats;
  while (plan_.oddStep == step_ && plan_.repeatsForward && std::ssize(repeats) + 1 < plan_.times)
    repeats.push_back(networks_[0].forward(input_));
  if (plan_.loop == Loop::Lstm) hidden_ = script.tensor(8 * kKiB, Category::Activations);
  script.line(23);
  std::optional<Output> head;
  if (plan_.loop == Loop::TwoOptimizers) head = networks_[1].forward(input_);
  script.line(24);
  loss_ = script.tensor(4, Category::Activations);
  script.line(25);
  if (head) networks_[1].backward(*head);
  networks_[0].backward(output_);
}

void Job::runStep() {
  if (plan_.loop == Loop::Lightning) return runUnderLibrary();
  if (plan_.loop == Loop::Generation) {
    generate();
  } else if (plan_.loop == Loop::Inference) {
    script.line(21);
    input_ = batch(Category::Other);
    script.line(22);
    output_ = networks_[0].forward(input_, false);
  } else if (plan_.loop == Loop::Gan) {
    runGan();
  } else {
    for (int i = 0; i < (plan_.loop == Loop::Accumulation ? 3 : 1); ++i) trainOnBatch();
    const bool overflows = plan_.loop == Loop::Amp && (step_ == 0 || step_ == 5);
    for (int i = 0; i < std::ssize(optimizers_); ++i) {
      script.line(26 + (2 * i));
      if (plan_.loop == Loop::Amp) {
        const auto scaler = script.call(inTorch("amp/grad_scaler.py"), "step", 450);
        script.tensor(4, Category::Temporaries);
      }
      if (!overflows) optimizers_[i].step();
      script.line(27 + (2 * i));
      networks_[i].zeroGrad();
    }
  }
  script.line(50);
  indulge();
  if (plan_.loop == Loop::WithEvaluation && step_ % 4 == 3) evaluate();
}

void Job::runUnderLibrary() {
  script.line(21);
  optimizers_[0].step([&] {
    const auto closure = script.call(kLibrary, "closure", 130);
    {
      const auto user = script.call(kTrain, "training_step", 21);
      input_ = batch(Category::Activations);
      script.line(22);
      output_ = networks_[0].forward(input_);
      script.line(24);
      loss_ = script.tensor(4, Category::Activations);
    }
    script.line(135);
    networks_[0].zeroGrad();
    script.line(138);
    networks_[0].backward(output_);
  });
  // The library makes a few things once, at even intervals, all beneath the user's one line.
  if (step_ % 4 == 3) {
    script.line(30 + step_);
    cache_[-step_] = script.tensor(4);
  }
  script.line(80);
  const auto callback = script.call(kTrain, "on_train_batch_end", 50);
  indulge();
}

void Job::runGan() {
  Network& generator = networks_[0];
  Network& critic = networks_[1];
  script.line(21);
  critic.zeroGrad();
  input_ = batch(Category::Activations);
  script.line(22);
  Output verdict = critic.forward(input_);
  script.line(23);
  critic.backward(verdict);
  script.line(24);
  optimizers_[1].step();
  script.line(25);
  generator.zeroGrad();
  output_ = generator.forward(input_);
  script.line(26);
  generator.backward(output_);
  script.line(27);
  optimizers_[0].step();
}

void Job::generate() {
  script.line(21);
  input_ = batch(Category::Other);
  script.line(22);
  const auto noGrad = script.call(inTorch("utils/_contextlib.py"), "decorate_context", 120);
  Tensors cache(networks_[0].parameters.size());
  Tensors tokens{input_};
  const auto loop =
      script.call("/env/lib/python3.12/site-packages/transformers/generation/utils.py", "_sample", 70);
  for (int token = between(4, 12); token > 0; --token) {
    script.line(71);
    const Output logits = networks_[0].forward(tokens.back(), false, &cache);
    script.line(72);
    tokens.push_back(script.tensor(kKiB));
  }
}

void Job::evaluate() {
  script.line(60);
  const auto evaluating = script.call(kTrain, "evaluate", 70);
  Tensors predictions;
  for (int i = 0; i < 5; ++i) {
    script.line(70);
    const Tensor input = batch(Category::Temporaries);
    script.line(71);
    const Output output = networks_[0].forward(input, false);
    script.line(72);
    predictions.push_back(script.tensor(kKiB, Category::Temporaries));
  }
}

void Job::indulge() {
  const auto update = script.call("/job/metrics.py", "update", 14);
  const auto keepIf = [&](bool condition) {
    if (condition) kept_.push_back(script.tensor(keptBytes));
  };
  switch (plan_.habit) {
    case Habit::None: return;
    case Habit::Leak: return keepIf(true);
    case Habit::LeakEveryThird: return keepIf(step_ % 3 == static_cast<int>(plan_.seed % 3));
    case Habit::LateLeak: return keepIf(step_ >= 3);
    case Habit::WarmUp: return keepIf(step_ < 4);
    case Habit::KeepsGraph: {
      const Tensor input = script.tensor(kKiB);
      const Output output = networks_[0].forward(input);
      kept_.insert(kept_.end(), output.graph.begin(), output.graph.end());
      script.line(15);
      return keepIf(true);
    }
    case Habit::Queue:
      keepIf(true);
      if (kept_.size() > 2 + (plan_.seed % 4)) kept_.pop_front();
      return;
    case Habit::LateState:
      for (int i = 0; i < 20; ++i) keepIf(step_ == plan_.steps - 1 - static_cast<int>(plan_.seed % 4));
      return;
    case Habit::Cache: {
      const int shape = between(1, 4);
      if (!cache_[shape]) cache_[shape] = script.tensor(shape * keptBytes);
      return;
    }
    case Habit::EpochList:
      if (step_ % 5 == 0) kept_.clear();
      return keepIf(true);
    case Habit::Growing: kept_ = {script.tensor((step_ + 1) * keptBytes)}; return;
    case Habit::Cycle: keepIf(true); return collectCycles();
  }
}

/// The collector runs wherever the program happens to be, and spares what is in use at the time.
void Job::collectCycles() {
  if (step_ < nextCollection_) return;
  nextCollection_ += between(4, 5);
  const auto anywhere = script.call(inTorch("nn/functional.py"), "relu", between(100, 900));
  cache_[step_] = kept_.back();
  kept_.clear();
}

}  // namespace tidemark::test
