// Reads the values that the application has bound.
#pragma once

#include "odbc/descriptor.h"
#include "sql/value.h"

namespace costfence::odbc {

// Both descriptors must outlive the result. What cannot be read with certainty is unknown.
sql::Parameters bound_parameters(const Descriptor& application, const Descriptor& implementation);

}  // namespace costfence::odbc
