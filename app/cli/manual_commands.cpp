#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "app/cli/command.h"

namespace tidemark {
namespace {

using boost::algorithm::replace_all_copy;

/// An option as the man page and the shells need it.
struct Option {
  explicit Option(const CLI::Option& option)
      : shortNames(option.get_snames()),
        longNames(option.get_lnames()),
        description(option.get_description()) {
    if (option.get_items_expected_max() == 0) return;
    // CLI11 tells the choices only as part of the type: TEXT:{csv,pickle}
    const std::string type = option.get_type_name();
    value = option.nonpositional() ? type.substr(0, type.find(':')) : option.get_name();
    if (const std::size_t open = type.find('{'); open != std::string::npos) {
      const std::string list = type.substr(open + 1, type.find('}') - open - 1);
      for (const auto choice : std::views::split(list, ','))
        choices.emplace_back(choice.begin(), choice.end());
    }
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    names.reserve(shortNames.size() + longNames.size());
    for (const std::string& name : shortNames) names.push_back("-" + name);
    for (const std::string& name : longNames) names.push_back("--" + name);
    return names;
  }
  bool positional() const { return shortNames.empty() && longNames.empty(); }

  std::vector<std::string> shortNames;
  std::vector<std::string> longNames;
  std::string description;
  std::string value;  // empty for a flag
  std::vector<std::string> choices;
};

std::vector<Option> optionsOf(const CLI::App& command) {
  std::vector<Option> options;
  for (const CLI::Option* option : command.get_options()) options.emplace_back(*option);
  return options;
}

std::vector<const CLI::App*> commandsOf(const CLI::App& program) {
  return program.get_subcommands([](const CLI::App*) { return true; });
}

std::string commandNames(const CLI::App& program) {
  std::vector<std::string> names;
  for (const CLI::App* command : commandsOf(program)) names.push_back(command->get_name());
  return fmt::format("{}", fmt::join(names, " "));
}

/// The branches of a shell's `case`: one for each command, and a last one for the window.
std::string casesOf(const CLI::App& program, std::string (*format)(const CLI::App&)) {
  std::string text;
  for (const CLI::App* command : commandsOf(program)) {
    text += fmt::format("    {})\n{}      ;;\n", command->get_name(), format(*command));
  }
  return text + fmt::format("    *)\n{}      ;;\n", format(program));
}

std::string bashCase(const CLI::App& command) {
  std::vector<std::string> names;
  std::string values;
  std::string words;
  for (const Option& option : optionsOf(command)) {
    const std::string choices = fmt::to_string(fmt::join(option.choices, " "));
    std::ranges::copy(option.names(), std::back_inserter(names));
    if (option.positional()) {
      words += choices;
    } else if (!option.value.empty()) {
      values += fmt::format("        {}) words='{}' ;;\n", fmt::join(option.names(), "|"), choices);
    }
  }
  return fmt::format(
      "      case $previous in\n{}        *) if [[ $word == -* ]]; then words='{}'; else words+='{}'; fi ;;\n"
      "      esac\n",
      values, fmt::join(names, " "), words);
}

std::string bashCompletion(const CLI::App& program) {
  return fmt::format(R"(_tidemark() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  COMPREPLY=()
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *" -- "* ]] || return 0
  [ "$COMP_CWORD" != 1 ] || words='{}'
  case ${{COMP_WORDS[1]}} in
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _tidemark tidemark
)",
                     commandNames(program), casesOf(program, bashCase));
}

/// For zsh and fish.
std::string shellWord(const std::string& text) {
  return "'" + replace_all_copy(text, "'", R"('\'')") + "'";
}

std::string zshCase(const CLI::App& command) {
  std::string text = command.get_parent() ? "      shift words && ((CURRENT--))\n" : "";
  text += "      _arguments -S";
  std::string rest = "*:file:_files";
  for (const Option& option : optionsOf(command)) {
    const std::string action =
        option.choices.empty() ? "_files" : fmt::format("({})", fmt::join(option.choices, " "));
    const std::string value = option.value.empty() ? "" : fmt::format(":{}:{}", option.value, action);
    if (option.positional()) rest = "*" + value;
    const std::string description = replace_all_copy(option.description, "]", "\\]");
    for (const std::string& name : option.names()) {
      text += " \\\n        " + shellWord(fmt::format("*{}[{}]{}", name, description, value));
    }
  }
  return text + " \\\n        " + shellWord(rest) + "\n";
}

std::string zshCompletion(const CLI::App& program) {
  std::string commands;
  for (const CLI::App* command : commandsOf(program)) {
    commands += "    " + shellWord(command->get_name() + ":" + command->get_description()) + "\n";
  }
  return fmt::format(R"(#compdef tidemark
_tidemark() {{
  local -a choices=(
{}  )
  if ((CURRENT == 2)); then
    _describe command choices
    local first=
  else
    local first=$words[2]
  fi
  case $first in
{}  esac
}}
if [[ $funcstack[1] == _tidemark ]]; then _tidemark "$@"; else compdef _tidemark tidemark; fi
)",
                     commands, casesOf(program, zshCase));
}

std::string fishOptions(const CLI::App& command, const std::string& condition) {
  std::string text;
  for (const Option& option : optionsOf(command)) {
    if (option.positional() && option.choices.empty()) continue;
    text += "complete -c tidemark -n " + shellWord(condition);
    for (const std::string& name : option.shortNames) text += " -s " + name;
    for (const std::string& name : option.longNames) text += " -l " + name;
    if (!option.positional() && !option.value.empty()) text += " -r";
    if (!option.choices.empty()) text += fmt::format(" -f -a '{}'", fmt::join(option.choices, " "));
    text += " -d " + shellWord(option.description) + "\n";
  }
  return text;
}

std::string fishCompletion(const CLI::App& program) {
  std::string text = fishOptions(program, "not __fish_seen_subcommand_from " + commandNames(program));
  for (const CLI::App* command : commandsOf(program)) {
    text += fmt::format("complete -c tidemark -n __fish_use_subcommand -a {} -d {}\n", command->get_name(),
                        shellWord(command->get_description()));
    text += fishOptions(*command, "__fish_seen_subcommand_from " + command->get_name());
  }
  return text;
}

std::string roff(const std::string& text) {
  return "\\&" +
         replace_all_copy(replace_all_copy(replace_all_copy(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string manualOptions(const CLI::App& command) {
  std::string text;
  for (const Option& option : optionsOf(command)) {
    if (command.get_parent() && option.longNames == std::vector<std::string>{"help"}) continue;
    const std::string value =
        option.choices.empty() ? option.value : fmt::to_string(fmt::join(option.choices, "|"));
    text += fmt::format(
        ".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(fmt::to_string(fmt::join(option.names(), ", "))),
        option.positional() || value.empty() ? "" : " ", roff(value), roff(option.description));
  }
  return text;
}

std::string manual(const CLI::App& program) {
  std::string commands;
  for (const CLI::App* command : commandsOf(program)) {
    commands += fmt::format(".SS tidemark {}\n{}.\n{}", command->get_name(), roff(command->get_description()),
                            manualOptions(*command));
  }
  return fmt::format(R"(.TH TIDEMARK 1 "" "{}"
.ad l
.nh
.SH NAME
tidemark \- memory profiler for PyTorch and LibTorch
.SH SYNOPSIS
.B tidemark
.RI [ OPTION ]...\ [ FILE ]...
.br
.B tidemark
.IR COMMAND \ [ OPTION ]...\ [ ARGUMENT ]...
.SH DESCRIPTION
{}
.SH OPTIONS
{}.SH COMMANDS
{}.SH EXIT STATUS
0 is success, 1 a failed \fBcheck\fR, 2 unusable input or arguments.
\fBrun\fR exits with the status of the trainer.
.SH EXAMPLES
.EX
tidemark summary snapshot.pickle
tidemark run \-o run.tidemark \-\- python train.py
tidemark report run.tidemark \-o report.html
.EE
)",
                     program.version(), roff(program.get_description()), manualOptions(program), commands);
}

const std::map<std::string, std::string (*)(const CLI::App&)> kShells{
    {"bash", bashCompletion}, {"fish", fishCompletion}, {"zsh", zshCompletion}};

Command::Run defineCompletion(CLI::App& command) {
  const CLI::Option* shell =
      command.add_option("SHELL", "The shell")->check(CLI::IsMember(kShells))->required();
  return [&command, shell] {
    printResult(kShells.at(shell->as<std::string>())(*command.get_parent()));
    return Success;
  };
}

Command::Run defineManual(CLI::App& command) {
  return [&command] {
    printResult(manual(*command.get_parent()));
    return Success;
  };
}

const Command kCompletion(90, "completion", "Print a shell's tab completion", defineCompletion);
const Command kManual(91, "manual", "Print the man page, for 'man -l -'", defineManual);

}  // namespace
}  // namespace tidemark
