# A starting point for /etc/costfence/policy.yaml. docs/policy.md describes every key.

# For every connection. Each entry under `dsns` overrides these key by key.
defaults:
  max_cost: 50       # in SQL Server's cost units
  max_seconds: 30    # estimates can be wrong, so time is limited too

dsns:
  # For the DSN of this name, and for CostFencePolicy=analytics.
  analytics:
    max_cost: 1.5
    allow_procedures: [dbo.monthly_summary]
    # To bound a whole run as well (docs/budgets.md):
    # max_rows: 100
    # max_result_tokens: 5000
    # budgets:
    #   - {per: run, statements: 15, tokens: 150000, wrap_up: 2}
    #   - {per: 1h, cost: 5000, scope: dsn}
    # ledger: /var/lib/costfence/ledger.db
    # approvals: {webhook: "${SLACK_WEBHOOK}", expires: 1h}
