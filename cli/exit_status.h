#pragma once

namespace costfence::cli {

// A command that cannot run throws instead, and main() prints why.
enum class ExitStatus { fine = 0, refused_or_failed = 1, could_not_run = 2 };

}  // namespace costfence::cli
