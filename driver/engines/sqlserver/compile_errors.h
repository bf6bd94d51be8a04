// What an error from compiling the priced copy means.
#pragma once

#include <functional>

#include "engines/sqlserver/batch.h"
#include "sql/diagnostic.h"

namespace costfence::engines::sqlserver {

// The side connection waited for a lock, perhaps one that the caller holds.
bool is_lock_timeout(const sql::Error& error);
// It names a temp table, which the caller may well have.
bool misses_temp_table(const sql::Error& error);
// The statement needs SET IDENTITY_INSERT, which is not mirrored to side connections.
bool wants_identity_insert(const sql::Error& error);
// It is about something that the batch itself would have created or changed by then.
bool awaits_earlier_statement(const sql::Error& error, const Batch& batch);

// Throws CheckFailed if the fault lies with the server or with permissions, not the statement.
// `user` names the database user, which can take a round trip.
void fail_unless_statements_fault(const sql::Error& error,
                                  const std::function<std::string()>& user);

}  // namespace costfence::engines::sqlserver
