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
