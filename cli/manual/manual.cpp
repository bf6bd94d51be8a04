#include "cli/manual/manual.h"

#include <fmt/format.h>

#include <sstream>

namespace costfence::cli {
namespace {

// Lines that roff takes as text, with dashes and quotes that can be pasted into a shell.
std::string roff(const std::string& text) {
  std::string escaped;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line); escaped += '\n') {
    escaped += "\\&";
    for (const char c : line) {
      escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
    }
  }
  return escaped;
}

std::string man_section(const CommandHelp& command) {
  std::string text = roff(command.description + '.');
  for (const OptionHelp& option : command.options) {
    const char* const space = option.names.empty() || option.value.empty() ? "" : " ";
    text += ".TP\n.B " +
            roff(fmt::format("{}{}{}", fmt::join(option.names, ", "), space, option.value)) +
            roff(option.description);
  }
  return text + ".PP\n.nf\n" + roff(command.footer) + ".fi\n";
}

std::string completion_case(const CommandHelp& command, const std::vector<CommandHelp>& all) {
  std::string commands;
  for (const CommandHelp& other : all) {
    const std::size_t space = other.name.rfind(' ');
    if (space != std::string::npos && other.name.substr(0, space) == command.name) {
      commands += other.name.substr(space);
    }
  }
  std::string options;
  std::string with_value;
  for (const OptionHelp& option : command.options) {
    for (const std::string& name : option.names) {
      options += ' ' + name;
      if (!option.value.empty()) with_value += ' ' + name;
    }
  }
  return fmt::format("      '{}') commands='{}' options='{}' with_value='{}' ;;\n", command.name,
                     commands, options, with_value);
}

}  // namespace

std::string man_page(const std::vector<CommandHelp>& commands) {
  std::string page = ".TH COSTFENCE 1 \"\" \"CostFence " COSTFENCE_VERSION R"(" "User Commands"
.SH NAME
costfence \- set up and tune the ODBC driver that refuses costly SQL
.SH SYNOPSIS
.B costfence
.IR COMMAND " [" OPTION ]...
.SH DESCRIPTION
)";
  page += man_section(commands.front()) + ".SH COMMANDS\n";
  for (std::size_t i = 1; i < commands.size(); ++i) {
    page += ".SS " + roff(commands[i].name) + man_section(commands[i]);
  }
  return page + R"(.SH EXIT STATUS
0 if all is well, 1 if a statement was refused or a check failed, 2 if the command could not run.
.SH FILES
.TP
.I /etc/costfence/policy.yaml
The policy, unless COSTFENCE_POLICY_FILE or the driver's PolicyFile names another.
.SH SEE ALSO
.BR odbcinst (1),
.BR isql (1),
and the manual in share/doc/costfence.
)";
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::string script =
      R"sh(# bash completion for costfence. Where it offers nothing, bash offers files.
_costfence() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
  local command='' commands=' costfence' options with_value word
  for word in costfence "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ "$commands " == *" $word "* ]] || continue
    command+=${command:+ }$word
    case $command in
)sh";
  for (const CommandHelp& command : commands) script += completion_case(command, commands);
  return script + R"sh(    esac
  done
  COMPREPLY=()
  if [[ $previous == --dsn ]]; then
    while read -r word; do
      word=${word:1:-1}
      [[ $word != "$current"* ]] || COMPREPLY+=("$(printf %q "$word")")
    done < <(odbcinst -q -s 2>/dev/null | grep '^\[.*]$')
  elif [[ "$with_value " != *" $previous "* ]]; then
    [[ $current != -* ]] || commands=$options
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
  fi
}
complete -o default -F _costfence costfence
)sh";
}

}  // namespace costfence::cli
