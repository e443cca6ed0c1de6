#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tidemark {

/// What a recording lacks of the run that it was made from.
enum class Loss : std::uint8_t {
  /// Something that no verdict rests on, such as stacks or the names of modules.
  Detail,
  /// The program had run for a while before the first event.
  Start,
  /// Events are missing or wrong: the file is cut short or trimmed, or its totals don't add up.
  Events,
  /// The program used a device whose memory was not recorded.
  Device,
};

/// What limits a recording, and how to make a better one. Code asks for a kind of loss; people read the text.
class Notes {
 public:
  /// The text may be empty if another note explains the loss.
  void add(Loss loss, std::string text = {}) { notes_.push_back({loss, std::move(text)}); }
  /// Takes over those about one device. `lead` goes before each text.
  void add(const Notes& others, const std::string& lead) {
    for (const Note& note : others.notes_) add(note.loss, note.text.empty() ? "" : lead + note.text);
  }

  bool tellOf(Loss loss) const { return std::ranges::count(notes_, loss, &Note::loss) > 0; }
  std::vector<std::string> texts() const {
    std::vector<std::string> texts;
    for (const Note& note : notes_) {
      if (!note.text.empty()) texts.push_back(note.text);
    }
    return texts;
  }

 private:
  struct Note {
    Loss loss;
    std::string text;
  };

  std::vector<Note> notes_;
};

}  // namespace tidemark
